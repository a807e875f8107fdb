// The script that Streamlit sends with each figure. It loads the served module and passes data on.

// Streamlit's response has no max-age, so caching is forced. A file's name changes with its content.
async function fetchModule(url) {
  const response = await fetch(url, { cache: "force-cache" }).then((cached) => (cached.ok ? cached : fetch(url, { cache: "reload" })));
  const source = await new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).blob();
  return import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
}

function importModule(path) {
  const modules = (window.pgModules ??= new Map());
  if (!modules.has(path)) {
    modules.set(path, fetchModule(new URL(path, document.baseURI)));
    modules.get(path).catch(() => modules.delete(path));
  }
  return modules.get(path);
}

export default function ({ parentElement, data, setStateValue }) {
  let root = parentElement.querySelector(":scope > .pg-figure");
  if (!root && data.figure) root = parentElement.appendChild(Object.assign(document.createElement("div"), { className: "pg-figure" }));
  if (data.vegaFile) importModule(data.vegaFile);
  root?.toggleAttribute("data-loading", true);
  importModule(data.runtimeFile).then(({ StreamlitHost }) => {
    root?.toggleAttribute("data-loading", false);
    return (window.pgHost ??= new StreamlitHost(importModule)).receive(root ?? parentElement, data, setStateValue);
  });
}
