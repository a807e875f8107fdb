// Preserves text in a box until the server has it. After a reload or a lost connection the draft is
// typed into the same box again, and a new tab does that with the last closed tab's draft.
// Any other draft is an orphan, which the session converts to a saved text: one whose box is not on
// the page, one from any other closed tab, and any draft if the page was opened by a link.

const TEXT_BOX_SELECTOR = '.stTextArea textarea, .stTextInput input';
const BOX_SEARCH_INTERVAL_MS = 100;
const BOX_SEARCH_ATTEMPT_COUNT = 30;

const draftState = {
  // `box` is its input element. `stage` goes from "typed" through "committed" to "sent". It is
  // "lost" while the draft waits to be retyped, and "searching" during the search for its box.
  draft: null,
  orphans: [],
  epoch: undefined, // The database's epoch: null if it was never cleared, undefined if unknown.
  isLoaded: false,
  isConnected: true,
  // The link is removed from the URL only after this script's handshake with the session.
  isOpenedByLink: new URL(location).searchParams.has("s"),
};

const getBoxId = (box) => `${location.pathname.replace(/\/(corpus)?$/, "")} ${box.ariaLabel}`;
const isWaiting = (draft) => ["lost", "searching"].includes(draft?.stage);

function setDraft(draft) {
  draftState.draft = draft && { ...draft, epoch: draftState.epoch };
  const isStored = writeOpenDraft(draftState.draft);
  window.onbeforeunload = draft && !isStored ? (event) => event.preventDefault() : null;
}

function orphanDraft(draft) {
  if (draft.value.trim()) draftState.orphans.push({ value: draft.value, key: draft.key ?? shareDraft(draft) });
  else deleteSharedDraft(draft);
}

function orphanTabDraft() {
  orphanDraft(draftState.draft);
  setDraft(null);
  draftState.onOrphan();
}

// Called for each new session. Only the first call reads storage.
function loadDrafts(epoch, { isNewTab }) {
  const previousEpoch = draftState.epoch;
  draftState.epoch = epoch === undefined ? previousEpoch : epoch;
  // A draft of another epoch was typed before "Clear my data".
  const isCurrentEpoch = (draftEpoch) => draftEpoch === undefined || epoch === undefined || draftEpoch === epoch;
  const isCurrent = (draft) => draft && isCurrentEpoch(draft.epoch);
  if (draftState.isLoaded) return void (isCurrentEpoch(previousEpoch) || discardTabDrafts());
  draftState.isLoaded = true;
  const [tabDraft, sharedDrafts] = [readTabDraft(), readSharedDrafts()];
  const drafts = [...sharedDrafts.filter(({ key }) => key !== tabDraft?.key), tabDraft].filter(isCurrent);
  sharedDrafts.filter((draft) => !isCurrent(draft)).forEach(deleteSharedDraft);
  const canResume = !draftState.draft && !draftState.isOpenedByLink && (isCurrent(tabDraft) || isNewTab);
  const resumedDraft = canResume && drafts.pop();
  drafts.forEach(orphanDraft);
  if (resumedDraft) deleteSharedDraft(resumedDraft);
  setDraft(resumedDraft ? { place: resumedDraft.place, value: resumedDraft.value, stage: "lost" } : draftState.draft);
}

// Returns the text of the next orphan for `session` to save. Call it when the session has answered
// every report. The previous orphan is deleted once its saved text `isStored`.
function exchangeOrphanDraft(session, isStored) {
  if (!isStored) return;
  if (draftState.orphans[0]?.session === session) deleteSharedDraft(draftState.orphans.shift());
  // Another tab may have saved or deleted some meanwhile.
  const keys = draftState.orphans.length ? readSharedDrafts().map(({ key }) => key) : [];
  draftState.orphans = draftState.orphans.filter(({ key }) => !key || keys.includes(key));
  return draftState.orphans.length ? Object.assign(draftState.orphans[0], { session }).value : undefined;
}

function discardTabDrafts() {
  draftState.orphans = [];
  setDraft(null);
}

function deleteAllDrafts() {
  discardTabDrafts();
  readSharedDrafts().forEach(deleteSharedDraft);
}

// Deletes the drafts that share a prefix and a suffix with `content`, over half of either's length.
function deleteDraftsForText(content = "") {
  function isEdit(draft) {
    if (!draft) return false;
    const { value } = draft;
    const maxLength = Math.min(value.length, content.length);
    let [prefixLength, suffixLength] = [0, 0];
    while (prefixLength < maxLength && value[prefixLength] === content[prefixLength]) prefixLength += 1;
    while (prefixLength + suffixLength < maxLength && value.at(-1 - suffixLength) === content.at(-1 - suffixLength)) suffixLength += 1;
    return 2 * (prefixLength + suffixLength) > Math.max(value.length, content.length);
  }
  readSharedDrafts().filter(isEdit).forEach(deleteSharedDraft);
  if (isEdit(draftState.draft)) setDraft(null);
}

// `onOrphan` is called when a draft has become an orphan.
function watchTyping(app, onOrphan) {
  draftState.onOrphan = onOrphan;
  const addBoxListener = (type, handler) => document.addEventListener(type, (event) => event.target.matches?.(TEXT_BOX_SELECTOR) && handler(event.target, event), true);
  const markCommitted = (box) => draftState.draft?.box === box && draftState.draft.stage === "typed" && (draftState.draft.stage = "committed");
  addBoxListener("input", (box) => {
    if (isWaiting(draftState.draft) && draftState.draft.box !== box) orphanTabDraft();
    setDraft({ box, place: getBoxId(box), value: box.value, stage: "typed" });
  });
  addBoxListener("focusout", (box) => draftState.isConnected && markCommitted(box));
  addBoxListener("keydown", (box, { key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey || box.matches("input")) && markCommitted(box));
  addEventListener("pagehide", () => draftState.draft && shareTabDraft(draftState.draft));
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted || !draftState.draft) return;
    const storedDraft = readTabDraft(); // While the page was cached, another tab may have taken it.
    if (storedDraft) deleteSharedDraft(storedDraft);
    setDraft(storedDraft ? draftState.draft : null);
  });
  const observer = new MutationObserver(() => advanceDraft(app));
  observer.observe(app, { attributeFilter: ["data-test-connection-state", "data-test-script-state"] });
  observer.observe(document.body, { attributeFilter: ["data-doubted", "data-busy"] });
}

// Called whenever the connection changes, a run starts or ends, or storage starts or ends a write.
function advanceDraft(app) {
  const { draft, isConnected: wasConnected } = draftState;
  draftState.isConnected = app.dataset.testConnectionState === "CONNECTED";
  if (!draft || !draftState.isConnected) return;
  if (!wasConnected) return void (draft.stage = "lost");
  const isRunning = app.dataset.testScriptState !== "notRunning";
  if (draft.stage === "committed" && isRunning) draft.stage = "sent";
  if (isRunning || document.querySelector("[data-doubted], [data-busy], .st-key-restoring")) return;
  if (draft.stage === "sent") setDraft(null);
  else if (draft.stage === "lost") retypeDraft(Object.assign(draft, { stage: "searching" }), BOX_SEARCH_ATTEMPT_COUNT);
}

// The page's code may still be loading when the run ends, so the search is tried `attemptCount` times.
function retypeDraft(draft, attemptCount) {
  if (draftState.draft !== draft || draft.stage !== "searching") return;
  const box = [...document.querySelectorAll(TEXT_BOX_SELECTOR)].find((candidate) => getBoxId(candidate) === draft.place);
  if (!box && !attemptCount) return orphanTabDraft();
  const isLoading = document.querySelector('[data-testid="stSkeleton"], [data-test-script-state="running"]');
  if (!box) return void setTimeout(retypeDraft, BOX_SEARCH_INTERVAL_MS, draft, attemptCount - (isLoading ? 0 : 1));
  if (box.value === draft.value && box !== draft.box) return setDraft(null);
  draft.box = box;
  // React detects a new value only if it is set through the prototype's setter.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(box), "value").set.call(box, draft.value);
  box.dispatchEvent(new Event("input", { bubbles: true }));
  document.body.toggleAttribute("data-retyping", true);
  setTimeout(() => {
    document.body.toggleAttribute("data-retyping", false);
    if (box.isConnected) return void box.dispatchEvent(new FocusEvent("focusout", { bubbles: true }));
    // A run has replaced the box meanwhile, so the draft is typed into the new one.
    if (draftState.draft?.box === box) retypeDraft(Object.assign(draftState.draft, { stage: "searching" }), attemptCount);
  });
}
