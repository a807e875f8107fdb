// The browser's side of connection.py, concatenated with address.js, downloads.js and translation.js.
// `data-doubted` hides a page whose session may have expired, so that no action on it is dropped.

const connectionState = { isConnected: true };

const updateStaleAttribute = () => document.body.toggleAttribute("data-doubted", connectionState.staleRunId === connectionState.data.run);

function watchConnection(app) {
  const observer = new MutationObserver(() => {
    const isConnected = app.dataset.testConnectionState === "CONNECTED";
    if (isConnected && !connectionState.isConnected) {
      connectionState.staleRunId = connectionState.data.run;
      connectionState.send("wake", true);
      updateStaleAttribute();
      document.body.toggleAttribute("data-blank", false);
    }
    connectionState.isConnected = isConnected;
  });
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
}

// Rejects input that would make a text box's value too large for one request.
function limitInputSize() {
  const rejectIfTooLarge = (event) => {
    const input = event.target;
    if (!input.matches?.("textarea, input[type=text]")) return;
    const parts = [input.value.slice(0, input.selectionStart), event.data ?? "", input.value.slice(input.selectionEnd)];
    if (3 * parts.join("").length < connectionState.data.most_bytes || new Blob(parts).size < connectionState.data.most_bytes) return;
    event.preventDefault();
    connectionState.send("refused", true);
  };
  document.addEventListener("beforeinput", rejectIfTooLarge, true);
}

// Streamlit accepts an upload only with a header that repeats its XSRF cookie, which a cross-site
// iframe does not receive. The iframe therefore sets a cookie partitioned by the embedding site,
// which that site cannot read. Browsers allow this over HTTPS and on loopback.
function allowUploadsInFrame() {
  if (self === top || document.cookie.includes("_streamlit_xsrf=")) return;
  const token = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  document.cookie = `_streamlit_xsrf=${token}; Path=/; SameSite=None; Secure; Partitioned`;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const app = parentElement.closest(".stApp");
  if (!connectionState.data) {
    watchConnection(app);
    if (data.frame_uploads) allowUploadsInFrame();
    limitInputSize();
    deferDownloads(app);
    watchUrl();
  }
  Object.assign(connectionState, { data, send: setTriggerValue });
  updateStaleAttribute();
  translateStreamlit(data.phrases);
  if (document.documentElement.lang !== data.language) document.documentElement.lang = data.language;

  // Charts get their colours from the server, which detects a new theme only on a rerun.
  const isDark = getComputedStyle(app).colorScheme === "dark";
  if (isDark !== data.dark && isDark !== connectionState.isDark) setTriggerValue("wake", true);
  // Dialogs and popovers are outside .stApp, and would not inherit its colour scheme.
  if (isDark !== connectionState.isDark) document.documentElement.style.colorScheme = isDark ? "dark" : "light";
  connectionState.isDark = isDark;
}
