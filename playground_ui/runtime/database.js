// The data that all tabs share, by key in one IndexedDB object store:
//   record       the settings, language and undo history of the tab that changed them last
//   texts        the list of saved texts, newest first
//   recent       fingerprints that recent records reference; their texts are kept even if unlisted
//   epoch        changed by "Clear my data", so that an older tab cannot write its copy back
//   deletions    a log of deleted texts' fingerprints, which an inactive tab reads later
//   FINGERPRINT  a text

const STORAGE_NAME = "ngram-playground";
const MAX_RECENT_TEXT_COUNT = 100;

class StorageClearedError extends Error {}

const extractFingerprints = (...fields) => fields.join().match(/\b[0-9a-f]{32}\b/g) ?? [];
const getFingerprint = (entry) => entry.source.text;

const waitForRequest = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = (event) => reject(event.target.error);
  });

// Runs `operation` on the store in one atomic transaction, and returns its result.
async function runTransaction(mode, operation) {
  const openRequest = indexedDB.open(STORAGE_NAME);
  openRequest.onupgradeneeded = () => openRequest.result.createObjectStore("kept");
  const database = await waitForRequest(openRequest);
  const transaction = database.transaction("kept", mode);
  database.close(); // This waits for the transaction.
  const store = transaction.objectStore("kept");
  const resultPromise = operation(store, (key) => waitForRequest(store.get(key)));
  resultPromise.catch(() => transaction.abort()).catch(() => {}); // It may have aborted already.
  return (await Promise.all([resultPromise, waitForRequest(transaction)]))[0];
}

// Returns the length of the deletion log, and the texts from `startIndex` on that are still absent.
async function readDeletions(getValue, keys, startIndex) {
  const log = (await getValue("deletions")) ?? [];
  return { count: log.length, fingerprints: log.slice(startIndex).filter((key) => !keys.includes(key)) };
}

// Runs `operation` for the tab `writer`, after checking its epoch and applying other tabs' deletions.
const runWriteTransaction = (writer, operation) =>
  runTransaction("readwrite", async (store, getValue) => {
    if (((await getValue("epoch")) ?? writer.epoch) !== writer.epoch) throw new StorageClearedError();
    const keys = await waitForRequest(store.getAllKeys());
    recordDeletions(writer, await readDeletions(getValue, keys, writer.deletionCount));
    return operation(store, getValue, keys);
  });

function recordDeletions(reader, { count, fingerprints }) {
  reader.deletionCount = count;
  for (const fingerprint of fingerprints) {
    reader.deleted.add(fingerprint);
    reader.contents.delete(fingerprint);
    reader.changes.delete(fingerprint);
    reader.entries = replaceEntry(reader.entries, fingerprint, null);
  }
}

const readSnapshot = (deletionCount) =>
  runTransaction("readonly", async (store, getValue) => {
    const keys = await waitForRequest(store.getAllKeys());
    return {
      epoch: await getValue("epoch"),
      record: await getValue("record"),
      entries: (await getValue("texts")) ?? [],
      deletions: await readDeletions(getValue, keys, 0),
      newDeletions: await readDeletions(getValue, keys, deletionCount ?? Infinity),
    };
  });

const readText = (fingerprint) => runTransaction("readonly", (_, getValue) => getValue(fingerprint));

const clearDatabase = () =>
  runTransaction("readwrite", async (store) => {
    store.clear();
    store.put(Math.random(), "epoch");
  });

// Stores `entry` with its text. Returns false if the text was deleted or its content is unavailable.
const writeEntry = (writer, fingerprint, entry) =>
  runWriteTransaction(writer, async (store, getValue, keys) => {
    if (writer.deleted.has(fingerprint)) return false;
    if (!keys.includes(fingerprint)) {
      if (!writer.contents.has(fingerprint)) return false;
      store.put(writer.contents.get(fingerprint), fingerprint);
    }
    store.put(replaceEntry((await getValue("texts")) ?? [], fingerprint, entry), "texts");
    return true;
  });

// Deletes a text, its entry and any unsent edit of it.
async function deleteText(writer, fingerprint) {
  writer.deletionCount = await runWriteTransaction(writer, async (store, getValue) => {
    deleteDraftsForText(await getValue(fingerprint));
    store.delete(fingerprint);
    store.put(replaceEntry((await getValue("texts")) ?? [], fingerprint, null), "texts");
    const log = [...((await getValue("deletions")) ?? []), fingerprint];
    store.put(log, "deletions");
    return log.length;
  });
  return true;
}

function replaceEntry(entries, fingerprint, entry) {
  const isListed = entries.some((listedEntry) => getFingerprint(listedEntry) === fingerprint);
  const updatedEntries = isListed ? entries.map((listedEntry) => (getFingerprint(listedEntry) === fingerprint ? entry : listedEntry)) : [entry, ...entries];
  return updatedEntries.filter(Boolean);
}

const parseLessonDraft = (record) => JSON.parse(record?.settings ?? "{}").draft ?? { title: "", parts: [] };

// Returns `record` with the shared record's language and lesson draft, unless this tab has changed
// its own since `previousRecord`. Otherwise a change in an older tab would discard a newer tab's lesson.
function mergeRecords(record, previousRecord, sharedRecord) {
  const mergedRecord = { ...record };
  if (sharedRecord?.language && record.language === (previousRecord.language ?? "null")) mergedRecord.language = sharedRecord.language;
  try {
    const [draft, previousDraft, sharedDraft] = [record, previousRecord, sharedRecord].map((source) => JSON.stringify(parseLessonDraft(source)));
    if (sharedRecord?.settings && draft === previousDraft && draft !== sharedDraft) {
      mergedRecord.settings = JSON.stringify({ ...JSON.parse(record.settings), draft: JSON.parse(sharedDraft) });
    }
  } catch {
    // A record that is not valid JSON has no draft to keep.
  }
  return mergedRecord;
}

// Stores `record` with the texts that it references. If any in `sessionFingerprints` is neither stored
// nor in `writer.contents`, writes nothing and returns those fingerprints.
const writeRecord = (writer, record, sessionFingerprints) =>
  runWriteTransaction(writer, async (store, getValue, keys) => {
    const { contents, deleted, storedRecord } = writer;
    const unstoredFingerprints = extractFingerprints(record.settings, record.aside).filter((key) => !keys.includes(key) && !deleted.has(key));
    const missingFingerprints = unstoredFingerprints.filter((key) => !contents.has(key) && sessionFingerprints.includes(key));
    if (missingFingerprints.length) return missingFingerprints;
    for (const key of unstoredFingerprints) if (contents.has(key)) store.put(contents.get(key), key);

    const mergedRecord = mergeRecords(record, storedRecord, await getValue("record"));
    store.put(mergedRecord, "record");

    const referencedFingerprints = extractFingerprints(mergedRecord.settings, record.settings, record.aside, record.history);
    const recentFingerprints = [...new Set([...referencedFingerprints, ...((await getValue("recent")) ?? [])])];
    const listedFingerprints = ((await getValue("texts")) ?? []).map(getFingerprint);
    for (const key of recentFingerprints.splice(MAX_RECENT_TEXT_COUNT)) if (!listedFingerprints.includes(key)) store.delete(key);
    store.put(recentFingerprints, "recent");
    return [];
  });

// Records of release 1.0.0 contain the list of texts as `shelf`. Returns those missing from `listedEntries`.
async function readLegacyEntries(records, listedEntries) {
  const entries = new Map();
  for (const source of records.flatMap((record) => JSON.parse(record?.shelf ?? "[]"))) {
    const isListed = entries.has(source.text) || listedEntries.some((entry) => getFingerprint(entry) === source.text);
    const content = !isListed && (await readText(source.text));
    if (!content) continue;
    const start = [...content.trimStart().slice(0, 240).replace(/\s+/g, " ").trim()].slice(0, 60).join("");
    entries.set(source.text, { source, name: "", start, characters: content.length });
  }
  return [...entries].reverse();
}
