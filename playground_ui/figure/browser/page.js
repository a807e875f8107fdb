// The figures of one page. The scripts of this directory are concatenated into one module.
//
// A figure is a layout with named slots, and a frame that fills them. A control's other values have
// frames too, which replace slots of any figure. A figure is always painted from these alone.
//
// The page reaches its host, a server or a file, through this interface:
//   loadVega()              a promise of `vegaEmbed`
//   requestFrames(request)  a promise of {frames, failed}; frames.py describes the request
//   send(name, value, {isLazy, isHeld})
//                           reports an event and returns its serial number. The host confirms it
//                           with a figure whose `acknowledged` is at least that number.
//   isBusy()                true while the host is still answering an event
//   takeUnsavedCursor(name, source)
//                           optional: a cursor position that an earlier page load had not saved

const MAX_CACHED_SOURCE_COUNT = 24;

export class Page {
  figures = new Map(); // By root element.
  controls = new Map(); // By name.
  frameSets = new Map(); // By source key, the least recently loaded first.
  lastImmediateSerial = 0;

  constructor(host) {
    this.host = host;
    document.addEventListener("keydown", (event) => handleShortcut(event));
  }

  // Renders `data`, the result of `Figure.to_dict` in model.py, in `root`.
  render(root, data) {
    if (!this.figures.has(root)) this.figures.set(root, new Figure(this, root));
    const figure = this.figures.get(root);
    for (const [name, controlData] of Object.entries(data.controls)) {
      if (!this.controls.has(name)) this.controls.set(name, new (controlData.isCursor ? Cursor : Control)(this, name));
      this.controls.get(name).receive(controlData, figure, data.acknowledged);
    }
    figure.update(data);
    for (const name of Object.keys(data.controls)) this.controls.get(name).resume();
    this.paint();
  }

  paint() {
    for (const [root, figure] of this.figures) {
      if (root.isConnected) figure.paint();
      else {
        figure.destroy();
        this.figures.delete(root);
      }
    }
  }

  send(name, value, options = {}) {
    const serial = this.host.send(name, value, options);
    if (!options.isLazy) this.lastImmediateSerial = serial;
    if (!this.controls.has(name)) this.getCursor()?.pause(); // A click on a figure stops playback.
    return serial;
  }

  getCursor() {
    return [...this.controls.values()].find((control) => control.data.isCursor && control.isMounted());
  }

  // Returns the frame set of `key`. A new one is empty, and is cached only if `isAboutToLoad`.
  getFrameSet(key, isAboutToLoad) {
    const frameSet = this.frameSets.get(key) ?? { frames: new Map(), failed: new Set(), isLoading: false };
    if (!isAboutToLoad) return frameSet;
    this.frameSets.delete(key);
    this.frameSets.set(key, frameSet);
    if (this.frameSets.size > MAX_CACHED_SOURCE_COUNT) this.frameSets.delete(this.frameSets.keys().next().value);
    return frameSet;
  }

  // Drops all unconfirmed values. The host calls this when its session is replaced.
  reset() {
    this.lastImmediateSerial = 0;
    for (const control of this.controls.values()) control.preview = undefined;
  }
}

class Figure {
  slots = new Map(); // By name: an HtmlSlot, a Chart or a Slider, each with `element` and `paint`.

  constructor(page, root) {
    Object.assign(this, { page, root });
    root.addEventListener("click", (event) => this.handleClick(event.target));
  }

  update(data) {
    const isNewLayout = data.layout !== this.data?.layout;
    this.data = data;
    if (!isNewLayout) return;
    const focusedElement = this.root.contains(document.activeElement) && document.activeElement;
    this.buildLayout();
    if (focusedElement) focusedElement.focus({ preventScroll: true }); // A slot that is moved loses the focus.
  }

  // Charts and sliders are reused across layouts, so that they need not be created again.
  buildLayout() {
    const previousSlots = this.slots;
    this.root.innerHTML = this.data.layout;
    this.slots = new Map();
    for (const element of this.root.querySelectorAll("[data-slot]")) {
      const name = element.dataset.slot;
      const slotClass = name in this.data.charts ? Chart : name in this.data.controls ? Slider : HtmlSlot;
      const slot = previousSlots.get(name) ?? new slotClass(element, this, name);
      previousSlots.delete(name);
      if (slot.element !== element) element.replaceWith(slot.element);
      this.slots.set(name, slot);
    }
    for (const slot of previousSlots.values()) slot.destroy?.();
  }

  paint() {
    const previews = [...this.page.controls.values()].map((control) => control.preview);
    const frames = previews.filter((preview) => preview?.frame && preview.serial > this.data.acknowledged).sort((a, b) => a.serial - b.serial);
    for (const [name, slot] of this.slots) slot.paint(this.data.frame[name], frames.findLast(({ frame }) => name in frame)?.frame[name]);
    this.page.getCursor()?.paintButtons(this.root);
  }

  handleClick(target) {
    const { transport, pick, save } = target.closest("[data-transport], [data-pick], [data-save]")?.dataset ?? {};
    const scope = target.closest("[data-scope]")?.dataset.scope;
    if (transport) this.page.getCursor()?.performAction(transport);
    else if (save) saveFigure(target.closest('[class*="st-key-figure-"]'), save, target.closest(".pg-save"));
    else if (pick === undefined) return;
    else if (target.closest("[data-seeks]")) this.page.getCursor()?.performAction(pick);
    else this.page.send(this.data.name, scope ? `${scope}:${pick}` : pick);
  }

  destroy() {
    for (const slot of this.slots.values()) slot.destroy?.();
  }
}

// A slot of HTML, which the server has escaped.
class HtmlSlot {
  constructor(element) {
    this.element = element;
  }

  paint(committedHtml, previewHtml) {
    const html = previewHtml ?? committedHtml ?? "";
    if (html === this.html) return;
    morphChildren(this.element, Object.assign(this.element.cloneNode(), { innerHTML: (this.html = html) }));
  }
}

// Edits `target` in place to match `source`. Inserting elements would lose the focus, and would make
// the browser match Streamlit's `:has` selectors against the whole page.
function morphChildren(target, source) {
  const children = [...source.childNodes];
  while (target.childNodes.length > children.length) target.lastChild.remove();
  children.forEach((child, index) => {
    const existingChild = target.childNodes[index];
    if (!existingChild) target.append(child);
    else if (existingChild.nodeName !== child.nodeName) existingChild.replaceWith(child);
    else if (existingChild.isEqualNode(child)) return;
    else if (!child.attributes) existingChild.nodeValue = child.nodeValue;
    else {
      for (const name of existingChild.getAttributeNames()) if (!child.hasAttribute(name)) existingChild.removeAttribute(name);
      for (const { name, value } of child.attributes) if (existingChild.getAttribute(name) !== value) existingChild.setAttribute(name, value);
      morphChildren(existingChild, child);
    }
  });
}
