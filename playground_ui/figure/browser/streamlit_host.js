// The page's host in a Streamlit app; streamlit_host.py is the other side.
//
// Two components carry its messages as their state. "foreground" reruns the whole app, and
// "background" only a fragment. Each message repeats all events that are not yet acknowledged.

const LAZY_IDLE_MS = 4000;
const LAZY_MAX_DELAY_MS = 15000;
const RESEND_INTERVAL_MS = 1500;
const WIDGET_SELECTOR = "a, button, input, textarea, label, summary";
const CURSOR_KEY = "ngram-playground:cursor";

export class StreamlitHost {
  page = new Page(this);
  senders = []; // {channel, element, send}. A component that Streamlit moves temporarily has two.
  events = [];
  requests = []; // The first is in flight, and the others are queued.
  serial = 0;

  // `importModule` takes the name of a served file.
  constructor(importModule) {
    this.importModule = importModule;
    // A widget's action may need the cursor, as Share does. Streamlit sends the changes of one tick
    // together, so the background channel would reduce the action's full rerun to a fragment rerun.
    const flushBeforeAction = ({ type, key, target }) => {
      const isStepping = type === "keydown" && /^(Arrow|Home|End)/.test(key);
      if (!isStepping && target.closest?.(WIDGET_SELECTOR) && !target.closest(".pg-figure")) this.flushLazyEvents("foreground");
    };
    for (const type of ["pointerdown", "keydown", "click"]) document.addEventListener(type, flushBeforeAction, true);
    document.addEventListener("visibilitychange", () => this.flushLazyEvents());
    setInterval(() => this.resendIfLost(), RESEND_INTERVAL_MS / 3);
    const isOpenedByLink = new URL(performance.getEntriesByType("navigation")[0]?.name ?? location).searchParams.has("s");
    this.unsavedCursor = isOpenedByLink ? undefined : this.accessCursorStorage((storage) => JSON.parse(storage.getItem(CURSOR_KEY)));
  }

  async loadVega() {
    await this.importModule(this.vegaFile);
    return window.vegaEmbed;
  }

  isBusy = () => !document.querySelector('.stApp[data-test-script-state="notRunning"][data-test-connection-state="CONNECTED"]');

  send(name, value, { isLazy = false, isHeld = false }) {
    const event = { name, value, isHeld, isLazy, isSent: false, serial: ++this.serial };
    if (this.events.at(-1)?.name === name && !this.events.at(-1).isSent) this.events.pop();
    this.events.push(event);
    if (!isLazy) this.sendMessage("foreground");
    else {
      this.cursor = { name, value, source: this.page.controls.get(name).data.source };
      this.accessCursorStorage((storage) => storage.setItem(CURSOR_KEY, JSON.stringify(this.cursor)));
      clearTimeout(this.idleTimer);
      this.idleTimer = setTimeout(() => this.flushLazyEvents(), LAZY_IDLE_MS);
      this.maxDelayTimer ??= setTimeout(() => this.flushLazyEvents(), LAZY_MAX_DELAY_MS);
    }
    return event.serial;
  }

  // Returns the position that the previous page load or session had not saved, once.
  takeUnsavedCursor(name, source) {
    const cursor = this.unsavedCursor;
    if (cursor?.name !== name || cursor.source !== source) return undefined;
    this.unsavedCursor = undefined;
    return cursor.value;
  }

  accessCursorStorage(access) {
    try {
      return access(sessionStorage);
    } catch {
      return undefined; // Storage is blocked.
    }
  }

  requestFrames(request) {
    return new Promise((resolve) => {
      // A speculative request goes last; any other directly follows the one in flight.
      this.requests.splice(request.isSpeculative ? Infinity : 1, 0, { request: { ...request, serial: ++this.serial }, resolve });
      if (this.requests.length === 1) this.sendMessage("background");
    });
  }

  flushLazyEvents(channel = "background") {
    if (this.events.some(({ isSent }) => !isSent)) this.sendMessage(channel);
  }

  sendMessage(channel) {
    clearTimeout(this.idleTimer);
    this.maxDelayTimer = clearTimeout(this.maxDelayTimer);
    for (const event of this.events) event.isSent = true;
    const events = this.events.map(({ isSent, ...event }) => event);
    const request = channel === "background" ? this.requests[0]?.request : undefined;
    this.senders = this.senders.filter(({ element }) => element.isConnected);
    this.senders.findLast((sender) => sender.channel === channel)?.send("message", { session: this.session, events, request, nonce: Math.random() });
    this.lastActivityTime = performance.now();
    this.markLoading();
  }

  // A page switch or a lost connection can drop a message or its answer.
  resendIfLost() {
    if (this.isBusy()) this.lastActivityTime = performance.now();
    if (performance.now() - this.lastActivityTime < RESEND_INTERVAL_MS) return;
    const sentEvents = this.events.filter(({ isSent }) => isSent);
    if (sentEvents.some(({ isLazy }) => !isLazy)) this.sendMessage("foreground");
    else if (sentEvents.length || this.requests.length) this.sendMessage("background");
  }

  markLoading() {
    document.documentElement.toggleAttribute("data-loading", this.requests.length > 0 || this.events.some(({ isSent }) => isSent));
  }

  // Called with the data of a figure, of the foreground channel or of the background channel.
  async receive(element, data, setStateValue) {
    this.vegaFile = data.vegaFile ?? this.vegaFile;
    if (data.session !== this.session) this.startSession(data.session);
    if (data.figure) return this.page.render(element, data.figure);
    this.senders = [...this.senders.filter((sender) => sender.element !== element && sender.element.isConnected), { channel: data.channel, element, send: setStateValue }];
    if (data.channel === "foreground") return;
    this.events = this.events.filter(({ serial }) => serial > data.acknowledged);
    if (!this.events.length && this.cursor) this.cursor = this.accessCursorStorage((storage) => storage.removeItem(CURSOR_KEY));
    if (data.answer && data.answer.serial === this.requests[0]?.request.serial) {
      const [answeredRequest] = this.requests;
      const content = await decodeAnswer(data.answer.content);
      if (answeredRequest === this.requests[0]) {
        this.requests.shift();
        if (this.requests.length) this.sendMessage("background");
        answeredRequest.resolve(content);
      }
    }
    setTimeout(() => this.markLoading());
  }

  startSession(session) {
    if (this.session) this.unsavedCursor = this.cursor;
    Object.assign(this, { session, events: [] });
    for (const { resolve } of this.requests.splice(0)) resolve({ frames: [], failed: [] });
    this.page.reset();
  }
}

function decodeAnswer(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
