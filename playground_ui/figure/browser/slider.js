// A range input with a text input for its exact value. During a drag that shows the value of the frame
// that is painted, and only the final value is sent. A live slider without frames sends each move.

const LOG_POSITION_COUNT = 100;
const MAX_FRAME_COUNT = 128;
const HOVER_DELAY_MS = 100; // A pointer that only passes over it requests no frames.
const KEY_DRAG_TIMEOUT_MS = 300; // Key presses closer together than this are one drag.

const SLIDER_TEMPLATE = `<span class="pg-label"></span>
  <span class="pg-help" tabindex="0" role="img">?</span><span class="pg-tip" role="tooltip"></span>
  <input type="text" inputmode="decimal" autocomplete="off" spellcheck="false"><input type="range">`;

class Slider {
  isHeld = false;
  unsentValue = undefined;

  constructor(element, figure, name) {
    Object.assign(element, { className: "pg-slider", innerHTML: SLIDER_TEMPLATE });
    const [textInput, range] = element.querySelectorAll("input");
    Object.assign(this, { element, textInput, range, control: figure.page.controls.get(name), host: figure.page.host });
    range.oninput = () => this.handleInput(this.getValueAt(range.valueAsNumber));
    range.onpointerenter = () => (this.hoverTimer = setTimeout(() => this.loadFrames(), HOVER_DELAY_MS));
    range.onpointerleave = () => clearTimeout(this.hoverTimer);
    range.onfocus = () => this.loadFrames();
    range.onpointerdown = () => this.startDrag();
    range.onkeydown = ({ key }) => /^(Arrow|Page|Home|End)/.test(key) && this.startDrag();
    range.onchange = () => this.isHeld || this.endDrag();
    range.onpointerup = range.onpointercancel = range.onblur = () => this.endDrag();
    range.onkeyup = () => {
      clearTimeout(this.keyTimer);
      this.keyTimer = setTimeout(() => this.endDrag(), this.data.source ? KEY_DRAG_TIMEOUT_MS : 0);
    };
    textInput.onfocus = () => textInput.select();
    textInput.oninput = () => (this.isTyping = true);
    textInput.onchange = () => {
      this.isTyping = false;
      if (textInput.value.trim()) this.control.commit(textInput.value.trim());
    };
    textInput.onblur = () => {
      this.isTyping = false;
      this.paint();
    };
  }

  startDrag() {
    clearTimeout(this.keyTimer);
    this.isHeld = true;
    this.element.toggleAttribute("data-loading", true);
    this.loadFrames();
  }

  endDrag() {
    clearTimeout(this.keyTimer);
    this.element.toggleAttribute("data-loading", false);
    const value = this.unsentValue ?? this.heldValue; // Resending `heldValue` ends a live drag.
    Object.assign(this, { isHeld: false, unsentValue: undefined, heldValue: undefined });
    if (value !== undefined) this.control.commit(value);
    else this.paint();
  }

  handleInput(value) {
    if (this.data.isCursor) return this.control.performAction(value);
    this.unsentValue = value;
    this.showUnsentValue();
  }

  showUnsentValue() {
    if (this.unsentValue === undefined) return;
    const position = this.getPosition(this.unsentValue);
    if (this.control.showNearestFrame((value) => Math.abs(this.getPosition(value) - position))) return;
    this.paint();
    if (!this.data.isLive || this.areFramesLoading()) return;
    // An event interrupts the host's answer to the previous one, so it waits for that answer.
    cancelAnimationFrame(this.retryId);
    if (this.control.isPending() || this.host.isBusy()) this.retryId = requestAnimationFrame(() => this.element.isConnected && this.showUnsentValue());
    else {
      [this.heldValue, this.unsentValue] = [this.unsentValue, undefined];
      this.control.commit(this.heldValue, true);
    }
  }

  areFramesLoading = () => Boolean(this.data.source) && this.control.getFrameSet().isLoading;

  // A hover loads one batch. A drag continues loading until every position has its frame.
  async loadFrames() {
    if (!this.data.source || this.data.isCursor || this.areFramesLoading()) return;
    if (!this.isHeld && this.control.getFrameSet().frames.size) return;
    const hasNewFrames = await this.control.loadFrames(this.listValuesCoarseToFine(), !this.isHeld);
    if (hasNewFrames && this.isHeld) this.loadFrames();
    this.showUnsentValue();
  }

  listValuesCoarseToFine() {
    const [min, max, step] = ["min", "max", "step"].map((name) => Number(this.range[name]));
    const lastIndex = Math.round((max - min) / step);
    const indices = new Set([0, lastIndex]);
    for (let stride = 2 ** Math.floor(Math.log2(lastIndex)); stride >= 1 && indices.size < MAX_FRAME_COUNT; stride /= 2) {
      for (let index = 0; index < lastIndex; index += stride) indices.add(index);
    }
    return [...new Set([...indices].map((index) => this.getValueAt(Number((min + index * step).toPrecision(12)))))];
  }

  // With `step` null the scale is logarithmic, and starts at `low` or, for 0, just above it.
  getLogFloor = () => (this.data.low > 0 ? this.data.low : this.data.high / 1e5);

  getValueAt(position) {
    const { low, high, step, isInteger } = this.data;
    if (step !== null) return position;
    if (position === 0 || position === LOG_POSITION_COUNT) return position ? high : low;
    const value = Number((this.getLogFloor() * (high / this.getLogFloor()) ** (position / LOG_POSITION_COUNT)).toPrecision(3));
    return isInteger ? Math.round(value) : value;
  }

  getPosition(value) {
    if (this.data.step !== null) return value;
    return (LOG_POSITION_COUNT * Math.log(Math.max(value / this.getLogFloor(), 1))) / Math.log(this.data.high / this.getLogFloor());
  }

  paint() {
    if (this.data !== this.control.data) {
      const isOtherSource = this.data?.source !== this.control.data.source;
      this.configureInputs((this.data = this.control.data));
      if (isOtherSource && this.isHeld) this.loadFrames();
    }
    const { range, control } = this;
    const followsFrames = control.preview?.serial === Infinity || this.areFramesLoading();
    const value = followsFrames ? control.getValue() : (this.unsentValue ?? control.getValue());
    const isIdle = !this.isHeld && this.unsentValue === undefined && (this.data.isCursor || !control.isPending());
    if (isIdle && this.getValueAt(range.valueAsNumber) !== value) range.value = this.getPosition(control.target ?? value);
    const filledPercentage = `${(100 * (range.valueAsNumber - range.min)) / (range.max - range.min)}%`;
    if (filledPercentage !== this.filledPercentage) range.style.setProperty("--filled", (this.filledPercentage = filledPercentage));
    if (range.ariaValueText !== String(value)) range.ariaValueText = value;
    if (!this.isTyping && this.textInput.value !== String(value)) this.textInput.value = value;
  }

  configureInputs({ low, high, step, label, exactLabel, help }) {
    const findElement = (selector) => this.element.querySelector(selector);
    Object.assign(this.range, step === null ? { min: 0, max: LOG_POSITION_COUNT, step: 1 } : { min: low, max: high, step });
    this.range.ariaLabel = findElement(".pg-label").textContent = label;
    this.textInput.ariaLabel = exactLabel;
    findElement(".pg-help").ariaLabel = findElement(".pg-tip").textContent = help;
  }
}
