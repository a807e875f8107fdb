// Exports a figure with its title and settings as SVG or PNG.

const MARGIN = 20;
const MIN_WIDTH = 420;
const PNG_SCALE = 2;
const MAX_PNG_PIXEL_COUNT = 16e6;

// Joins `parts` with `separator` into lines of at most `width` pixels in `font`.
function wrapLines(parts, separator, font, width) {
  scratchContext.font = font;
  return parts.reduce((lines, part) => {
    const extendedLine = lines.length && lines.at(-1) + separator + part;
    return extendedLine && scratchContext.measureText(extendedLine).width <= width ? [...lines.slice(0, -1), extendedLine] : [...lines, part];
  }, []);
}

// Returns the @font-face rules of `family` with data URLs, so that the file is self-contained.
async function inlineFontFaces(family) {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]).filter((rule) => rule instanceof CSSFontFaceRule);
  const familyRules = rules.filter(({ style }) => family.startsWith(style.fontFamily) && style.fontStyle !== "italic");
  return Promise.all(familyRules.map(async (rule) => {
    const [source, path] = rule.cssText.match(/url\("(.*?)"\)/);
    const file = await (await fetch(new URL(path, rule.parentStyleSheet.href ?? document.baseURI))).blob();
    const reader = new FileReader();
    await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsDataURL(file));
    return rule.cssText.replace(source, `url("${reader.result}")`);
  }));
}

async function createSvgBlob(figure, { title, settings, colours }) {
  const { shapes, bounds } = await convertDomToSvg(figure);
  const family = getComputedStyle(figure).fontFamily;
  const contentWidth = Math.max(bounds.right - bounds.left, MIN_WIDTH);
  let y = MARGIN;

  function createParagraph(parts, separator, size, weight, fill) {
    const font = `${weight} ${size}px ${family}`;
    const wrappedParts = parts.flatMap((part) => wrapLines(part.split(" "), " ", font, contentWidth));
    return wrapLines(wrappedParts, separator, font, contentWidth).map((line) =>
      createSvgNode("text", { x: MARGIN, y: (y += 1.35 * size), fill, "font-family": family, "font-size": size, "font-weight": weight }, line));
  }

  const heading = createParagraph([title], " ", 20, 650, colours.ink);
  const body = createSvgNode("g", { transform: `translate(${MARGIN - bounds.left} ${y + 14 - bounds.top})` }, ...shapes);
  y += 24 + bounds.bottom - bounds.top;
  const footer = createParagraph(settings, " · ", 13, 400, colours.muted);
  const [width, height] = [contentWidth + 2 * MARGIN, y + MARGIN].map(Math.ceil);
  const fontFaceRules = await inlineFontFaces(family).catch(() => []);
  const parts = [createSvgNode("title", {}, title), createSvgNode("style", {}, ...fontFaceRules), createSvgNode("rect", { width, height, fill: colours.paper })];
  const svg = createSvgNode("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, ...parts, ...heading, body, ...footer);
  return new Blob([sanitizeXml(new XMLSerializer().serializeToString(svg))], { type: "image/svg+xml" });
}

async function convertSvgToPng(svg) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode();
  const scale = Math.min(PNG_SCALE, Math.sqrt(MAX_PNG_PIXEL_COUNT / (image.width * image.height)));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob({ type: "image/png" });
}

async function saveFigure(figure, format, toolbar) {
  const description = JSON.parse(toolbar.dataset.description);
  const svg = await createSvgBlob(figure, description);
  const href = URL.createObjectURL(format === "png" ? await convertSvgToPng(svg) : svg);
  Object.assign(document.createElement("a"), { href, download: `${description.name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
