// The state of a slider or a cursor: its value, and the frames of its other values.

const MIN_FRAME_COUNT = 4; // With fewer frames, each move of a drag is sent to the host.
const MAX_PREFETCH_BATCH_COUNT = 5;
const PLAY_INTERVAL_MS = 1000;
const KEYBOARD_INPUT_SELECTOR = "input, textarea, select, [contenteditable], [role=dialog], [role=radio]";

class Control {
  // {value, frame, serial}: overrides the host's value until the host acknowledges `serial`.
  preview = undefined;

  constructor(page, name) {
    Object.assign(this, { page, name });
  }

  receive(data, figure, acknowledged) {
    Object.assign(this, { data, figure, acknowledged });
  }

  // Called once the figure shows the data passed to `receive`.
  resume() {}

  isMounted = () => this.figure.root.isConnected && this.name in this.figure.data.controls;
  isPending = () => this.preview?.serial > this.acknowledged;
  getValue = () => (this.isPending() ? this.preview.value : this.data.value);

  // A slider's frames are those at the cursor's position.
  getRequest() {
    return { name: this.name, key: this.data.source, cursor: this.data.isCursor ? null : (this.page.getCursor()?.getValue() ?? null) };
  }

  getFrameSet(isAboutToLoad = false) {
    const { key, cursor } = this.getRequest();
    return this.page.getFrameSet(`${key} ${cursor}`, isAboutToLoad);
  }

  // Requests those of `values` that have no frame yet. The host may answer with only the first few.
  // Resolves to true if the answer had any frame or failure.
  async loadFrames(values, isSpeculative = false) {
    if (!this.data.source) return false;
    const frameSet = this.getFrameSet(true);
    values = values.filter((value) => !frameSet.frames.has(value) && !frameSet.failed.has(value));
    if (frameSet.isLoading || !values.length) return false;
    frameSet.isLoading = true;
    const { frames, failed } = await this.page.host.requestFrames({ ...this.getRequest(), values, isSpeculative });
    frameSet.isLoading = false;
    for (const [value, frame] of frames) frameSet.frames.set(value, frame);
    for (const value of failed) frameSet.failed.add(value);
    return frames.length + failed.length > 0;
  }

  // Shows the frame whose value is nearest by `getDistance`. Returns false if there are too few frames.
  showNearestFrame(getDistance) {
    const frames = this.data.source ? this.getFrameSet().frames : new Map();
    if (frames.size < MIN_FRAME_COUNT) return false;
    const value = [...frames.keys()].reduce((nearest, candidate) => (getDistance(candidate) < getDistance(nearest) ? candidate : nearest));
    this.preview = { value, frame: frames.get(value), serial: Infinity };
    this.page.paint();
    return true;
  }

  // Sends `value`. A displayed frame stays, with its own value, until the host answers.
  commit(value, isHeld = false) {
    const serial = this.page.send(this.name, value, { isHeld });
    const keepsFrame = this.isPending() && this.preview.frame;
    this.preview = keepsFrame ? { ...this.preview, serial } : { value, serial };
    this.page.paint();
  }
}

// The position in a timeline. It moves at once, and is reported to the host lazily.
// A frame's slot "last" gives the timeline's last position, if that is known there.
class Cursor extends Control {
  target = undefined; // The requested position, while its frame is being loaded.
  queuedActions = [];

  receive(data, figure, acknowledged) {
    const isOtherTimeline = this.data && data.source !== this.data.source;
    if (this.figure !== figure) Object.assign(this, { target: undefined, queuedActions: [] }).pause();
    super.receive(data, figure, acknowledged);
    if (isOtherTimeline && this.isPending()) [this.target, this.preview] = [this.target ?? this.preview.value, undefined];
  }

  resume() {
    this.target ??= this.page.host.takeUnsavedCursor?.(this.name, this.data.source);
    this.showTarget();
    for (const action of this.queuedActions.splice(0)) this.performAction(action);
  }

  getLastPosition() {
    const frames = this.data.source ? [...this.getFrameSet().frames.values()] : [];
    return Math.min(this.data.high, ...frames.map(({ last }) => last ?? Infinity));
  }

  // `action` is "first", "back", "next", "last", "play" or a position. While the host is answering
  // another event, `action` is queued, since that event may move the cursor or replace the timeline.
  performAction(action) {
    if (this.page.lastImmediateSerial > this.acknowledged) return void (action === "tick" || this.queuedActions.push(action));
    const position = Math.min(this.target ?? this.getValue(), this.getLastPosition());
    if (action === "play" && !this.playTimer) {
      this.playTimer = setInterval(() => (this.isMounted() ? this.performAction("tick") : this.pause()), PLAY_INTERVAL_MS);
      return this.moveTo(position < this.getLastPosition() ? position + 1 : 0);
    }
    if (action !== "tick") this.pause();
    const targets = { first: 0, back: position - 1, next: position + 1, tick: this.target ?? position + 1, last: this.data.high };
    if (action === "play") this.page.paint();
    else this.moveTo(Math.max(targets[action] ?? Number(action), 0));
  }

  pause() {
    this.playTimer = clearInterval(this.playTimer);
  }

  moveTo(position) {
    this.target = position;
    this.showTarget();
  }

  // Shows the target's frame if it is loaded, and loads it and its neighbours if they are not.
  // `batchCount` is the number of requests that were made since the last move.
  async showTarget(batchCount = 0) {
    if (!this.isMounted()) return;
    const frameSet = this.data.source ? this.getFrameSet() : undefined;
    const lastPosition = this.getLastPosition();
    const position = Math.min(this.target ?? this.getValue(), lastPosition);
    if (this.target !== undefined) {
      const frame = frameSet?.frames.get(position);
      // `data.high` is sent unclamped, so that the host can treat it as the end of any timeline.
      const value = this.target === this.data.high ? this.target : position;
      if (frame || !frameSet || frameSet.failed.has(position)) this.target = undefined;
      if (frame) this.preview = { value, frame, serial: this.page.send(this.name, value, { isLazy: true }) };
      else if (this.target === undefined) this.commit(value); // The host shows progress or an error.
      if (position === lastPosition && this.target === undefined) this.pause();
      this.page.paint();
    }
    // Nothing is prefetched after a failure, or during a drag that is about to replace the timeline.
    const canPrefetch = batchCount < MAX_PREFETCH_BATCH_COUNT && !frameSet?.failed.size && !document.querySelector(".pg-slider[data-loading]");
    if (!frameSet || (!canPrefetch && this.target === undefined)) return;
    const offsets = Array.from({ length: this.data.prefetchCount }, (_, index) => index + 1);
    const neighbours = [position, ...offsets.map((offset) => position + offset), ...offsets.map((offset) => position - offset)];
    if (await this.loadFrames(neighbours.filter((value) => value >= 0 && value <= lastPosition))) {
      this.page.paint();
      this.showTarget(batchCount + 1);
    }
  }

  paintButtons(root) {
    const position = this.target ?? this.getValue();
    for (const button of root.querySelectorAll("[data-transport]")) {
      const action = button.dataset.transport;
      const isDisabled = (action === "back" && position <= 0) || (action === "next" && position >= this.getLastPosition());
      if (button.ariaDisabled !== String(isDisabled)) button.ariaDisabled = isDisabled;
      if (action === "play") button.hidden = button.matches(".pg-pause") !== Boolean(this.playTimer);
    }
  }
}

function handleShortcut(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.closest?.(KEYBOARD_INPUT_SELECTOR)) return;
  // With a Korean layout, `key` is a jamo and only `code` names the Latin letter.
  const key = /^[ -~]$/.test(event.key) ? event.key.toUpperCase() : event.code.startsWith("Key") ? event.code.slice(3) : event.key;
  const button = document.querySelector(`.pg-figure [aria-keyshortcuts="${CSS.escape(key)}"]:not([hidden])`);
  if (!button) return;
  event.preventDefault();
  button.click();
}
