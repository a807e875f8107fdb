// Stores drafts: text in a box that the server has not received. A draft is {place, value, epoch},
// where `place` is the box's id. It has one stored copy, so that deleting it is final:
//   sessionStorage  DRAFT_KEY      while its page is open
//   localStorage    DRAFT_KEY:ID   once the page is unloaded, so that another tab can find it
//   sessionStorage  DRAFT_ID_KEY   that ID, by which a reloaded tab finds its draft

const DRAFT_KEY = "ngram-playground:draft";
const DRAFT_ID_KEY = "ngram-playground:id-of-draft";

// Returns the result of `access`, or undefined if storage is blocked or full.
function tryStorage(access) {
  try {
    return access();
  } catch {
    return undefined;
  }
}

const serializeDraft = ({ place, value, epoch }) => JSON.stringify({ place, value, epoch });

// Stores the open page's `draft`, or deletes it if `draft` is null. Returns true on success.
const writeOpenDraft = (draft) =>
  tryStorage(() => {
    sessionStorage.removeItem(DRAFT_KEY); // The old value is removed even if the new one exceeds the quota.
    if (draft) sessionStorage.setItem(DRAFT_KEY, serializeDraft(draft));
    return true;
  });

// Moves `draft` to localStorage, and returns its key there.
const shareDraft = (draft) =>
  tryStorage(() => {
    const key = `${DRAFT_KEY}:${Date.now()}${Math.random()}`;
    localStorage.setItem(key, serializeDraft(draft));
    writeOpenDraft(null);
    return key;
  });

function shareTabDraft(draft) {
  const key = shareDraft(draft);
  if (key) tryStorage(() => sessionStorage.setItem(DRAFT_ID_KEY, key));
}

// Returns the drafts in localStorage, the oldest first, each with its `key`.
function readSharedDrafts() {
  const keys = tryStorage(() => Object.keys(localStorage).filter((key) => key.startsWith(DRAFT_KEY))) ?? [];
  const drafts = keys.sort().map((key) => ({ ...tryStorage(() => JSON.parse(localStorage.getItem(key))), key }));
  return drafts.filter(({ value }) => typeof value === "string");
}

const deleteSharedDraft = ({ key }) => key && tryStorage(() => localStorage.removeItem(key));

// Returns the draft that this tab had before it was reloaded, if there is one.
const readTabDraft = () =>
  tryStorage(
    () => JSON.parse(sessionStorage.getItem(DRAFT_KEY)) ?? readSharedDrafts().find(({ key }) => key === sessionStorage.getItem(DRAFT_ID_KEY)),
  );
