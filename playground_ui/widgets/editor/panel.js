// Scrolls the editor to the top whenever `data.showing` changes to another strategy or to the list.

let previousContentKey;

export default function ({ parentElement, data }) {
  if (data.showing !== previousContentKey) parentElement.closest(".st-key-editor-panel").scrollTop = 0;
  previousContentKey = data.showing;
}
