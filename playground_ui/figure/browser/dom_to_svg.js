// Converts a rendered element to static SVG: backgrounds, borders, lines of text, and charts.

const EXCLUDED_SELECTOR = "script, style, input, .pg-slider, .pg-button, .pg-save, .pg-data-toggle, .stButton, .stDownloadButton, .stSelectbox, .stTextInput, .katex-mathml";

const scratchContext = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

function createSvgNode(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, typeof value === "number" ? +value.toFixed(2) : value);
  node.append(...children);
  return node;
}

// Returns a CSS `colour` as portable SVG colour and opacity attributes, or null if it is transparent.
function toPaintAttributes(colour, property = "fill") {
  scratchContext.clearRect(0, 0, 1, 1);
  scratchContext.fillStyle = colour;
  scratchContext.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = scratchContext.getImageData(0, 0, 1, 1).data;
  const opacity = property === "stop-color" ? "stop-opacity" : `${property}-opacity`;
  return alpha ? { [property]: `rgb(${red},${green},${blue})`, [opacity]: alpha / 255 } : null;
}

// Vega numbers its gradients and clips from 0 in each chart, so `idPrefix` makes the ids unique.
async function convertChartToSvg(view, idPrefix) {
  const svg = new DOMParser().parseFromString(sanitizeXml(await view.toSVG()), "image/svg+xml").documentElement;
  for (const element of svg.querySelectorAll("*")) {
    for (const attribute of element.attributes) {
      if (attribute.name === "id") attribute.value = idPrefix + attribute.value;
      else if (["fill", "stroke", "clip-path"].includes(attribute.name)) attribute.value = attribute.value.replace(/^url\(.*#/, `url(#${idPrefix}`);
    }
  }
  return svg;
}

// Replaces the characters that XML cannot represent, which a token may contain.
function sanitizeXml(source) {
  return source.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
}

// Returns the SVG `shapes` of `root` in viewport coordinates, and their `bounds`.
async function convertDomToSvg(root) {
  const chartSvgs = new Map();
  for (const chart of root.querySelectorAll(".pg-chart .marks")) {
    chartSvgs.set(chart, await convertChartToSvg(chartsByElement.get(chart.closest(".pg-chart").firstChild).view, `chart${chartSvgs.size}-`));
  }
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  let nextId = 0;

  function extendBounds(box, clip) {
    for (const side of ["left", "top"]) bounds[side] = Math.min(bounds[side], Math.max(box[side], clip?.[side] ?? -Infinity));
    for (const side of ["right", "bottom"]) bounds[side] = Math.max(bounds[side], Math.min(box[side], clip?.[side] ?? Infinity));
  }

  function convertElement(element, clip) {
    const style = getComputedStyle(element);
    if (element.matches(EXCLUDED_SELECTOR) || style.display === "none" || style.visibility === "hidden" || style.clipPath === "inset(50%)") return [];
    const box = element.getBoundingClientRect();
    const geometry = { x: box.left, y: box.top, width: box.width, height: box.height };
    if (element instanceof SVGSVGElement || element instanceof HTMLCanvasElement) {
      extendBounds(box, clip);
      return [cloneChart(chartSvgs.get(element) ?? element, geometry, style)];
    }
    const shapes = box.width && box.height ? [...convertBackground(geometry, style), ...convertBorders(geometry, style)] : [];
    if (shapes.length) extendBounds(box, clip);
    // Horizontally scrollable content is converted in full. Other overflow is clipped as on the page.
    const isClipped = (style.overflowX === "hidden" && element.scrollWidth > element.clientWidth + 1) || (style.overflowY !== "visible" && element.scrollHeight > element.clientHeight + 4);
    const childShapes = [...element.childNodes].flatMap((child) =>
      child instanceof Element ? convertElement(child, isClipped ? box : clip) : child instanceof Text ? convertText(child, style, isClipped ? box : clip) : []);
    if (isClipped) {
      const id = `cut${nextId++}`;
      shapes.push(createSvgNode("clipPath", { id }, createSvgNode("rect", geometry)), createSvgNode("g", { "clip-path": `url(#${id})` }, ...childShapes));
    } else shapes.push(...childShapes);
    return style.opacity < 1 && shapes.length ? [createSvgNode("g", { opacity: style.opacity }, ...shapes)] : shapes;
  }

  function cloneChart(chart, geometry, style) {
    const copy = chart.cloneNode(true);
    for (const [key, value] of Object.entries({ ...geometry, overflow: "visible", color: style.color })) copy.setAttribute(key, value);
    copy.removeAttribute("style");
    copy.setAttribute("font-family", style.fontFamily);
    return copy;
  }

  function convertBackground(geometry, style) {
    const createRect = (fill) => createSvgNode("rect", { ...geometry, rx: getCornerRadius(geometry, style), ...fill });
    const shapes = [toPaintAttributes(style.backgroundColor)].filter(Boolean).map(createRect);
    const stops = [...(style.backgroundImage.match(/^linear-gradient\(90deg,((?!gradient).)*\)$/)?.[0].matchAll(/(\w+\([^()]*\))(?: ([\d.]+)(%|px))?/g) ?? [])];
    if (!stops.length) return shapes;
    const id = `ramp${nextId++}`;
    const stopNodes = stops.map(([, colour, offset], index) =>
      createSvgNode("stop", { offset: offset ? offset / 100 : index / (stops.length - 1), ...(toPaintAttributes(colour, "stop-color") ?? { "stop-opacity": 0 }) }));
    return [...shapes, createSvgNode("linearGradient", { id }, ...stopNodes), createRect({ fill: `url(#${id})` })];
  }

  function convertBorders(geometry, style) {
    const { x, y, width, height } = geometry;
    const edges = { Top: [x, y, x + width, y], Right: [x + width, y, x + width, y + height], Bottom: [x, y + height, x + width, y + height], Left: [x, y, x, y + height] };
    const visibleEdges = Object.entries(edges).flatMap(([side, endpoints]) => {
      const strokeWidth = parseFloat(style[`border${side}Width`]);
      const stroke = strokeWidth && toPaintAttributes(style[`border${side}Color`], "stroke");
      const dashArray = { dashed: "3 2", dotted: "1 2" }[style[`border${side}Style`]] ?? "none";
      return stroke ? [{ endpoints, strokeAttributes: { ...stroke, "stroke-width": strokeWidth, "stroke-dasharray": dashArray } }] : [];
    });
    if (visibleEdges.length === 4) return [createSvgNode("rect", { ...geometry, rx: getCornerRadius(geometry, style), fill: "none", ...visibleEdges[0].strokeAttributes })];
    return visibleEdges.map(({ endpoints: [x1, y1, x2, y2], strokeAttributes }) => createSvgNode("line", { x1, y1, x2, y2, ...strokeAttributes }));
  }

  function getCornerRadius({ width, height }, { borderTopLeftRadius: cssRadius, clipPath }) {
    return Math.min(cssRadius.endsWith("%") || clipPath.startsWith("circle") ? Infinity : parseFloat(cssRadius), width / 2, height / 2);
  }

  // Returns a <text> element for each rendered line of `textNode`.
  function convertText(textNode, style, clip) {
    const lines = [];
    const range = new Range();
    for (const { segment, index } of new Intl.Segmenter().segment(textNode.data)) {
      range.setStart(textNode, index);
      range.setEnd(textNode, index + segment.length);
      const box = [...range.getClientRects()].findLast((rect) => rect.width);
      if (!box) continue;
      const lastLine = lines.at(-1);
      if (lastLine && Math.abs(lastLine.top - box.top) < box.height / 2) {
        Object.assign(lastLine, { content: lastLine.content + segment, left: Math.min(lastLine.left, box.left), right: Math.max(lastLine.right, box.right) });
      } else lines.push({ content: segment, left: box.left, right: box.right, top: box.top, bottom: box.bottom });
    }
    scratchContext.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    const ascent = scratchContext.measureText("x").fontBoundingBoxAscent;
    const font = { "font-family": style.fontFamily, "font-size": style.fontSize, "font-weight": style.fontWeight, "font-style": style.fontStyle };
    const visibleLines = lines.filter((line) => line.content.trim() && !(line.top >= clip?.bottom - 2));
    if (visibleLines.length && lines.at(-1).top >= clip?.bottom - 2) {
      const lastLine = visibleLines.at(-1);
      Object.assign(lastLine, { content: `${lastLine.content}…`, right: Math.min(lastLine.right + scratchContext.measureText("…").width, clip.right) });
    }
    return visibleLines.map((line) => {
      extendBounds(line, clip);
      const position = { x: line.left, y: line.top + ascent, textLength: line.right - line.left, lengthAdjust: "spacingAndGlyphs" };
      return createSvgNode("text", { ...position, ...font, ...toPaintAttributes(style.color), style: "white-space:pre" }, line.content);
    });
  }

  const shapes = convertElement(root);
  return { shapes, bounds };
}
