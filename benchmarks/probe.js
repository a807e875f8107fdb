// Records the time of the last input, and of each later frame in which a figure changed.

const probe = (window.probe = { pressed: 0, painted: [], redrawn: [] });
const isScheduled = {};

// `list` is "painted" for a chart, and "redrawn" for any part of a figure.
function recordChange(list) {
  if (list === "painted") recordChange("redrawn");
  if (isScheduled[list]) return;
  isScheduled[list] = true;
  // A task that is posted from a frame's callback runs once that frame has been painted.
  requestAnimationFrame(() =>
    scheduler.postTask(
      () => {
        isScheduled[list] = false;
        probe[list].push(performance.now());
      },
      { priority: "user-blocking" },
    ),
  );
}

for (const type of ["pointerdown", "keydown", "change"]) {
  const resetProbe = (event) => {
    if (type !== "change" || event.target.type === "file") {
      Object.assign(probe, { pressed: event.timeStamp, painted: [], redrawn: [] });
    }
  };
  addEventListener(type, resetProbe, true);
}

const isWithin = (selector) => ({ target }) => (target.closest ? target : target.parentElement)?.closest(selector);
new MutationObserver((records) => {
  if (records.some(isWithin("svg.marks"))) recordChange("painted");
  else if (records.some(isWithin("[data-figure], [data-slot]:not(.pg-slider)"))) recordChange("redrawn");
}).observe(document, {
  subtree: true,
  childList: true,
  attributes: true,
  characterData: true,
});

const clear = CanvasRenderingContext2D.prototype.clearRect;
CanvasRenderingContext2D.prototype.clearRect = function (...area) {
  recordChange("painted");
  clear.apply(this, area);
};
