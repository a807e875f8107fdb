// The browser's side of browser_storage.py, concatenated with database.js and the draft scripts.
// Each tab keeps its record in sessionStorage. What it cannot store it keeps in memory, from
// where it can still restore a session that the server has lost.

const OPEN_TIMEOUT_MS = 3000;
const WRITE_TIMEOUT_MS = 30000;
const CHUNK_LENGTH = 3e6; // Streamlit closes the socket on a message past 25 MB.

const createTabState = () => ({
  record: undefined, // The latest record from the session.
  storedRecord: undefined, // The record that this tab last stored or loaded.
  entries: [],
  changes: new Map(), // Entries and contents that are not in the database yet.
  contents: new Map(),
  deleted: new Set(), // Fingerprints deleted by other tabs, until the session acknowledges them.
  deletionCount: undefined, // The number of deletion log entries that this tab has read.
  cleared: false,
});
const tab = { ...createTabState(), queue: Promise.resolve(), pendingTaskCount: 0 };
let broadcastChannel;

class StorageTimeoutError extends Error {}

const raceWithTimeout = (timeoutMs, promise) =>
  Promise.race([promise, new Promise((_, reject) => setTimeout(reject, timeoutMs, new StorageTimeoutError()))]);

// Returns the result of the database `operation`. On failure, records the cause and returns undefined.
async function tryDatabase(operation) {
  if (tab.data.embedded) return; // An embedded figure must not access the visitor's stored data.
  try {
    if (tab.isTimedOut) throw new StorageTimeoutError();
    return await raceWithTimeout(WRITE_TIMEOUT_MS, operation());
  } catch (error) {
    if (error instanceof StorageClearedError) tab.cleared = true;
    else if (error instanceof StorageTimeoutError) tab.failure = "silent";
    else tab.failure = error?.name === "QuotaExceededError" ? "full" : "blocked";
  }
}

// Writes `record` to this tab's sessionStorage or, without an argument, reads the stored one.
function accessTabRecord(record) {
  if (tab.data.embedded) return;
  try {
    if (record) sessionStorage.setItem(STORAGE_NAME, JSON.stringify({ ...record, epoch: tab.epoch }));
    else return JSON.parse(sessionStorage.getItem(STORAGE_NAME));
  } catch {
    // The shared record in the database is the fallback.
  }
}

// Reads the database, within OPEN_TIMEOUT_MS. If it answers after that, the handshake is repeated.
async function loadSnapshot(shouldClear) {
  if (tab.data.embedded) return;
  const tabRecord = accessTabRecord();
  const snapshotPromise = (shouldClear ? clearDatabase() : Promise.resolve()).then(() => readSnapshot(tab.deletionCount));
  tab.isTimedOut = false;
  const snapshot = await tryDatabase(() => raceWithTimeout(OPEN_TIMEOUT_MS, snapshotPromise));
  if (tab.failure === "silent") {
    tab.isTimedOut = true;
    const repeatHandshake = () => {
      Object.assign(tab, { session: undefined, record: undefined, storedRecord: undefined, isLate: true });
      if (!tabRecord?.settings) accessTabRecord({});
      return synchronizeStorage();
    };
    snapshotPromise.then(() => enqueueTask(repeatHandshake), () => {});
  }
  return snapshot;
}

async function createHandshake(data) {
  tab.failure = null;
  const snapshot = await loadSnapshot(data.wipe);
  if (data.wipe) {
    deleteAllDrafts();
    broadcastChannel.postMessage({});
  }
  let tabRecord = tab.record ? { ...tab.record, epoch: tab.epoch } : accessTabRecord();
  if (data.wipe || ((tab.record || tabRecord?.settings) && (snapshot?.epoch ?? tabRecord.epoch) !== tabRecord.epoch)) {
    Object.assign(tab, createTabState());
    tabRecord = null;
  }
  const { epoch, shelf, ...record } = tab.record || tabRecord?.settings ? tabRecord : (snapshot?.record ?? {});
  if (snapshot) recordDeletions(tab, snapshot.newDeletions);
  // A new session contains no deleted text, so only those that the record references are reported.
  const referencedFingerprints = extractFingerprints(record.settings, record.aside, record.history).filter((key) => !tab.contents.has(key));
  const deleted = (snapshot?.deletions.fingerprints ?? []).filter((key) => referencedFingerprints.includes(key));
  tab.deleted.clear();
  Object.assign(tab, { epoch: snapshot ? (snapshot.epoch ?? epoch) : epoch, entries: snapshot?.entries ?? tab.entries });
  const legacyEntries = snapshot && (await tryDatabase(() => readLegacyEntries([tabRecord, snapshot.record], tab.entries)));
  for (const [fingerprint, entry] of legacyEntries ?? []) tab.changes.set(fingerprint, entry);
  if (!tab.record && (snapshot || data.wipe)) accessTabRecord({ ...record, shelf });
  Object.assign(tab, { session: data.session, record, storedRecord: tab.storedRecord ?? record, report: null, revision: 0 });
  // With nothing to restore, the page that the server has already rendered is correct.
  tab.isBlank = !record.settings && !data.wipe;
  document.body.toggleAttribute("data-blank", tab.isBlank);
  if (!data.embedded) loadDrafts(snapshot ? (tab.epoch ?? null) : tab.epoch, { isNewTab: !tabRecord?.settings });
  const isLate = Boolean(tab.isLate);
  tab.isLate = false;
  return { record, deleted, late: isLate, address: location.origin + location.pathname, fragment: getUrlFragment() };
}

function getUrlFragment() {
  try {
    return (location.hash || top.location.hash).slice(1);
  } catch {
    return ""; // The app is in a cross-origin iframe.
  }
}

// Stores the session's changes. Returns the fingerprints of texts that were never received.
async function saveChanges(data) {
  if (data.revision > tab.revision) {
    for (const [fingerprint, entry] of Object.entries(data.changes)) tab.changes.set(fingerprint, entry);
    tab.revision = data.revision;
  }
  if (data.record && (data.restored || tab.isBlank)) tab.record = { ...data.record, history: tab.history };
  const isRecordUnsaved = JSON.stringify(tab.record) !== JSON.stringify(tab.storedRecord);
  if (!tab.changes.size && !isRecordUnsaved) return [];
  tab.failure = null;
  const missingFingerprints = await saveEntries(data.held);
  if (isRecordUnsaved && !missingFingerprints.length) missingFingerprints.push(...(await saveRecord(data.held)));
  if (!tab.failure && !missingFingerprints.length) for (const key of data.held) tab.contents.delete(key);
  return missingFingerprints;
}

// Each entry has its own transaction, so a text over the quota blocks no other write or deletion.
async function saveEntries(sessionFingerprints) {
  const missingFingerprints = [];
  const deletionsFirst = [...tab.changes].sort(([, a], [, b]) => Boolean(a) - Boolean(b));
  for (const [fingerprint, entry] of deletionsFirst) {
    if (!entry) tab.contents.delete(fingerprint);
    const isWritten = await tryDatabase(() => (entry ? writeEntry(tab, fingerprint, entry) : deleteText(tab, fingerprint)));
    if (isWritten === undefined) continue;
    if (!isWritten && sessionFingerprints.includes(fingerprint) && !tab.deleted.has(fingerprint)) missingFingerprints.push(fingerprint);
    else tab.changes.delete(fingerprint);
    if (isWritten) {
      tab.entries = replaceEntry(tab.entries, fingerprint, entry);
      broadcastChannel.postMessage({});
    }
  }
  return missingFingerprints;
}

async function saveRecord(sessionFingerprints) {
  const { record, storedRecord } = tab;
  const storedFingerprints = extractFingerprints(storedRecord.settings, storedRecord.aside);
  // If the record references no new text, it is written synchronously, so that a reload finds it.
  if (extractFingerprints(record.settings, record.aside).every((key) => storedFingerprints.includes(key))) accessTabRecord(record);
  const missingFingerprints = await tryDatabase(() => writeRecord(tab, record, sessionFingerprints));
  if (missingFingerprints?.length === 0) accessTabRecord((tab.storedRecord = record));
  return missingFingerprints ?? [];
}

async function readNextChunk(requestedChunks) {
  const [fingerprint, number] = Object.entries(requestedChunks)[0] ?? [];
  if (!fingerprint) return;
  const text = tab.contents.get(fingerprint) ?? (await tryDatabase(() => readText(fingerprint)));
  if (typeof text !== "string") return { fingerprint, number, content: null, last: true };
  const splitsSurrogatePair = (index) => (text.charCodeAt(index) & 0xfc00) === 0xdc00;
  const [start, end] = [number, number + 1].map((chunkIndex) => chunkIndex * CHUNK_LENGTH).map((index) => (splitsSurrogatePair(index) ? index + 1 : index));
  return { fingerprint, number, content: text.slice(start, end), last: end >= text.length };
}

async function synchronizeStorage() {
  const { data } = tab;
  const payload = tab.session === data.session ? {} : { greeting: await createHandshake(data) };
  const isAnswered = !tab.report || tab.report.id === data.received;
  if (isAnswered) for (const fingerprint of tab.report?.deleted ?? []) tab.deleted.delete(fingerprint);
  const missingFingerprints = await saveChanges(data);
  if (tab.cleared) discardTabDrafts();
  if (!isAnswered) return;
  payload.piece = await readNextChunk(data.wanted);
  payload.draft = exchangeOrphanDraft(data.session, data.restored && !tab.changes.size);
  const status = {
    revision: missingFingerprints.length ? -1 : tab.revision, // Nothing is confirmed while a text is missing.
    listed: [...tab.changes].reduce((entries, change) => replaceEntry(entries, ...change), tab.entries),
    unstored: [...tab.changes.keys()],
    failure: tab.failure,
    cleared: tab.cleared,
  };
  const isReportNeeded = payload.greeting || payload.piece || payload.draft || missingFingerprints.length || tab.deleted.size || JSON.stringify(status) !== tab.status;
  tab.status = JSON.stringify(status);
  tab.report = isReportNeeded ? { ...status, ...payload, needs: missingFingerprints, deleted: [...tab.deleted], session: tab.session, id: Math.random() } : null;
  if (isReportNeeded) sendWithRetry(tab.report);
}

// A page switch or a lost connection can drop `report`, so it is resent until it is acknowledged.
function sendWithRetry(report, retryDelayMs = 1000, shouldSend = true) {
  if (tab.report !== report || tab.data.received === report.id) return;
  if (shouldSend) tab.send("report", report);
  const isAppIdle = () => document.querySelector('.stApp[data-test-script-state="notRunning"][data-test-connection-state="CONNECTED"]');
  setTimeout(() => (isAppIdle() ? sendWithRetry(report, 2 * retryDelayMs) : sendWithRetry(report, retryDelayMs, false)), retryDelayMs * (report.piece ? 4 : 1));
}

function enqueueTask(task) {
  tab.pendingTaskCount += 1;
  document.body.toggleAttribute("data-busy", true);
  tab.queue = tab.queue
    .then(task)
    .catch(reportError)
    .then(() => document.body.toggleAttribute("data-busy", --tab.pendingTaskCount > 0 || Boolean(tab.report)));
}

async function handleBroadcast() {
  const snapshot = await tryDatabase(() => readSnapshot(tab.deletionCount));
  if (!snapshot) return;
  tab.cleared = (snapshot.epoch ?? tab.epoch) !== tab.epoch;
  tab.entries = snapshot.entries;
  recordDeletions(tab, snapshot.newDeletions);
  await synchronizeStorage();
}

export default function ({ parentElement, data, setTriggerValue }) {
  if (!broadcastChannel) {
    broadcastChannel = new BroadcastChannel(STORAGE_NAME);
    if (!data.embedded) {
      broadcastChannel.onmessage = () => enqueueTask(handleBroadcast);
      watchTyping(parentElement.closest(".stApp"), () => enqueueTask(synchronizeStorage));
    }
  }
  // Contents and history are sent only once, so they are copied now, before newer data replaces them.
  for (const [fingerprint, content] of Object.entries(data.contents)) tab.contents.set(fingerprint, content);
  Object.assign(tab, { data, send: setTriggerValue, history: data.history ?? tab.history });
  enqueueTask(synchronizeStorage);
}
