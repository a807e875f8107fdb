// A download button serves the file of its last render. A click that occurs while a typed value is
// in flight is therefore repeated after the run that this value starts.

const DOWNLOAD_BUTTON_SELECTOR = '.stDownloadButton button';
const RUN_START_TIMEOUT_MS = 3000; // A value that was edited back to its original starts no run.

function deferDownloads(app) {
  let hasPendingInput = false;
  let timerId;
  let deferredClick;
  const isRunning = () => app.dataset.testScriptState !== "notRunning";

  function repeatClick() {
    if (isRunning()) return;
    const { button, label } = deferredClick ?? {};
    [hasPendingInput, deferredClick] = [false, undefined];
    if (!button) return;
    const buttons = [...document.querySelectorAll(DOWNLOAD_BUTTON_SELECTOR)];
    (button.isConnected ? button : buttons.find((candidate) => candidate.textContent === label))?.click();
  }

  function restartTimeout(delayMs) {
    clearTimeout(timerId);
    timerId = setTimeout(repeatClick, delayMs);
  }

  document.addEventListener("change", ({ target }) => {
    if (!target.matches("textarea, input[type=text]:not([role=combobox])")) return;
    hasPendingInput = true;
    restartTimeout(RUN_START_TIMEOUT_MS);
  }, true);
  document.addEventListener("click", (event) => {
    const button = event.target.closest?.(DOWNLOAD_BUTTON_SELECTOR);
    if (!button || !hasPendingInput) return;
    event.stopImmediatePropagation();
    deferredClick = { button, label: button.textContent };
  }, true);
  // One run often starts another, so the app must stay idle for 200 ms.
  const observer = new MutationObserver(() => hasPendingInput && restartTimeout(200));
  observer.observe(app, { attributeFilter: ["data-test-script-state"] });
}
