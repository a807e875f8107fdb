// Scrolls as `data.view` and `data.reveal` change, and keeps the page's shortcuts working.

// When focused, these capture the arrow keys, Home and End. They keep the focus only if it came by Tab.
const KEYBOARD_INPUT_SELECTOR = 'input:is([type="range"], [type="checkbox"], [type="radio"]), .stButtonGroup button';
const MAX_FRAME_COUNT = 120;

function releaseFocus() {
  setTimeout(() => document.activeElement?.matches(KEYBOARD_INPUT_SELECTOR) && document.activeElement.blur());
}

// The element may be rendered later and then grow, so this repeats for MAX_FRAME_COUNT animation frames.
function revealElement(host, selector, frameCount = 0) {
  if (host.reveal !== selector || frameCount > MAX_FRAME_COUNT) return;
  document.querySelector(selector)?.scrollIntoView({ block: "nearest" });
  if (!host.hasUserScrolled) requestAnimationFrame(() => revealElement(host, selector, frameCount + 1));
}

export default function ({ parentElement: host, data }) {
  if (host.view !== undefined && host.view !== data.view) host.closest('.stMain').scrollTo(0, 0);
  const isSelectorChanged = data.reveal && host.reveal !== data.reveal;
  Object.assign(host, data);
  if (isSelectorChanged) {
    host.hasUserScrolled = false;
    revealElement(host, data.reveal);
  }

  host.abortController?.abort();
  const abortController = (host.abortController = new AbortController());
  const options = { capture: true, passive: true, signal: abortController.signal };
  document.addEventListener("pointerup", releaseFocus, options);
  for (const type of ["wheel", "pointerdown"]) document.addEventListener(type, () => (host.hasUserScrolled = true), options);
  return () => abortController.abort();
}
