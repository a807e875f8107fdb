// Submits the text box after each paste, by dispatching Ctrl+Enter.

export default function () {
  const handlePaste = ({ target }) => {
    if (!target.matches?.(".st-key-paste textarea")) return;
    const eventOptions = { key: "Enter", ctrlKey: true, bubbles: true, cancelable: true };
    setTimeout(() => target.dispatchEvent(new KeyboardEvent("keydown", eventOptions)));
  };
  document.addEventListener("paste", handlePaste);
  return () => document.removeEventListener("paste", handlePaste);
}
