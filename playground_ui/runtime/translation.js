// Streamlit's built-in phrases are in English only. This replaces them with those of streamlit.toml.
// The selected elements never contain corpus tokens, so a token such as "Close" is not translated.

const STREAMLIT_TEXT_SELECTOR = `
  .stAppHeader, [data-testid="stSidebarNav"], [data-testid="stTopNavPopover"], [data-testid="stMainMenuPopover"],
  [data-testid="stTooltipContent"], [data-testid="stTooltipErrorContent"],
  [data-testid="stDownloadButtonError"], [data-testid="stFileUploaderDropzone"], [role="listbox"][data-empty],
  .stDialog:not(:has(.stVerticalBlock)), [role="option"][data-key^="__select"]`;

let phrases = [];
let observer;

function translatePhrase(english) {
  const [pattern, replacement] = phrases.find(([pattern]) => pattern.test(english)) ?? [];
  return pattern ? english.replace(pattern, replacement) : english;
}

function translateTextNodes() {
  for (const element of document.querySelectorAll(STREAMLIT_TEXT_SELECTOR)) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      const translation = translatePhrase(node.nodeValue);
      if (translation !== node.nodeValue) Object.assign(node, { english: node.nodeValue, nodeValue: translation, translation });
    }
  }
}

function restoreEnglish() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) if (node.english && node.nodeValue === node.translation) node.nodeValue = node.english;
}

// `pairs` holds a regular expression for each English phrase, with its replacement.
function translateStreamlit(pairs) {
  if (pairs.length === phrases.length) return;
  phrases = pairs.map(([pattern, replacement]) => [new RegExp(`^${pattern}$`, "s"), replacement]);
  observer?.disconnect();
  if (!phrases.length) return restoreEnglish();
  observer = new MutationObserver(translateTextNodes);
  observer.observe(document.body, { childList: true, subtree: true, characterData: true });
  translateTextNodes();
}
