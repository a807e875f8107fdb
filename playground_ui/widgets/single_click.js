// A click re-renders a list, so the second click of a double click would hit another button at the
// same position. It is dropped, except on Undo, which is meant to be pressed repeatedly.

const DOUBLE_CLICK_MS = 400;
const MAX_CLICK_DISTANCE_PX = 4;

const guardedSelectors = new Set();
let previousClick;

function dropSecondClick(event) {
  const button = event.target.closest?.([...guardedSelectors].join());
  if (!button || !event.detail || button.closest('[class*="-undo"]')) return;
  const isWithinInterval = previousClick && event.timeStamp - previousClick.timeStamp < DOUBLE_CLICK_MS;
  if (event.detail > 1 || (isWithinInterval && Math.hypot(event.x - previousClick.x, event.y - previousClick.y) < MAX_CLICK_DISTANCE_PX)) {
    event.stopImmediatePropagation();
  } else {
    previousClick = event;
  }
}

export default function ({ parentElement, data }) {
  parentElement.closest(".stElementContainer").style.display = "none";
  guardedSelectors.add(`.st-key-${data.within} button`);
  window.addEventListener("click", dropSecondClick, true);
}
