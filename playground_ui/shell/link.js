// A read-only input with a link of any length, and a button that copies it.

export default function ({ parentElement, data }) {
  if (!parentElement.querySelector(".pg-link")) {
    parentElement.insertAdjacentHTML("beforeend", '<div class="pg-link"><input readonly><button aria-live="polite"></button></div>');
  }
  const [input, button] = parentElement.querySelector(".pg-link").children;
  Object.assign(input, { value: data.url, ariaLabel: data.label, onfocus: () => input.select() });
  button.textContent = data.copy;
  button.onclick = () => {
    input.select();
    // Unlike navigator.clipboard, this also works over plain HTTP and inside a frame.
    if (document.execCommand("copy")) button.textContent = data.copied;
  };
}
