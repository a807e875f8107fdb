// A Vega view. Its slot holds JSON: {tables, width, height}, a table being [name, values] pairs.
// A preview's table replaces the committed one. With as many rows, it may omit unchanged columns.

const chartsByElement = new WeakMap();

function toRows(columns) {
  const rows = (columns[0]?.[1] ?? []).map(() => ({}));
  for (const [name, values] of columns) values.forEach((value, index) => (rows[index][name] = value));
  return rows;
}

function mergeColumns(committed, preview) {
  if (!preview) return committed;
  return preview[0]?.[1].length === committed[0]?.[1].length ? [...new Map([...committed, ...preview])] : preview;
}

// A modified tuple keeps its mark, which is much faster than replacing the tuple.
function modifyTuples(changeset, tuples, rows) {
  rows.forEach((row, index) => {
    for (const field in row) if (row[field] !== tuples[index][field]) changeset.modify(tuples[index], field, () => row[field]);
  });
  return changeset;
}

// Only marks with a tooltip receive pointer events, so that no label or outline blocks them.
function restrictInteraction(mark) {
  return mark.marks ? { ...mark, marks: mark.marks.map(restrictInteraction) } : { ...mark, interactive: Boolean(mark.encode?.update?.tooltip) };
}

class Chart {
  paintedTables = {}; // By name: the committed columns that the view holds, and the preview's as JSON.

  constructor(element, figure, name) {
    Object.assign(this, { element, figure, name });
    Object.assign(element, { className: "pg-chart", role: "figure" });
    element.innerHTML = '<div></div><button class="pg-data-toggle" aria-expanded="false"></button><div tabindex="0" hidden></div>';
    [this.container, this.toggleButton, this.dataTable] = element.children;
    this.toggleButton.onclick = () => this.toggleDataTable();
    chartsByElement.set(this.container, this);
    this.resizeObserver = new ResizeObserver(([{ contentRect }]) => {
      this.availableWidth = Math.floor(contentRect.width);
      this.render();
    });
    this.resizeObserver.observe(element);
  }

  paint(committedJson, previewJson) {
    const definition = this.figure.data.charts[this.name];
    if (committedJson === this.committedJson && previewJson === this.previewJson && definition === this.definition) return;
    if (committedJson !== this.committedJson) this.committed = JSON.parse(committedJson);
    if (previewJson !== this.previewJson) this.preview = previewJson && JSON.parse(previewJson);
    const { width, height = definition.height } = { ...this.committed, ...this.preview };
    if (definition !== this.definition || width !== this.fixedWidth || height !== this.height) {
      this.element.ariaLabel = definition.alt;
      this.toggleButton.textContent = definition.dataLabel;
      Object.assign(this.element.style, { width: width ? `${width}px` : "", maxWidth: definition.maxWidth ? `${definition.maxWidth}px` : "" });
      this.container.style.height = `${height}px`;
    }
    Object.assign(this, { committedJson, previewJson, definition, height, fixedWidth: width });
    if (!this.dataTable.hidden) this.fillDataTable();
    this.render();
  }

  getColumns = (name) => mergeColumns(this.committed.tables[name], this.preview?.tables[name]);

  // Only one update runs at a time, and the next takes the latest state.
  async render() {
    this.isStale = true;
    if (this.isRendering || !this.definition) return;
    this.isRendering = true;
    try {
      while (this.isStale && this.availableWidth && !this.isDestroyed) {
        this.isStale = false;
        await (this.specification === this.definition.specification ? this.updateView() : this.createView());
      }
    } finally {
      this.isRendering = false;
    }
  }

  async createView() {
    const embed = await this.figure.page.host.loadVega();
    const { specification } = this.definition;
    const size = { width: this.fixedWidth ?? this.availableWidth, height: this.height };
    const tables = Object.fromEntries(this.takeChangedTables(true));
    const fillSource = (source) => (source.name in tables ? { ...source, values: tables[source.name] } : source);
    const patchSpecification = (vega) => ({ ...vega, data: vega.data.map(fillSource), marks: vega.marks.map(restrictInteraction) });
    const tooltip = { theme: this.definition.isDark ? "dark" : "light" };
    this.embedding?.finalize();
    const parsedSpecification = JSON.parse(specification);
    parsedSpecification.config.font = getComputedStyle(this.element).fontFamily;
    this.embedding = await embed(this.container, { ...parsedSpecification, ...size }, { renderer: "svg", actions: false, defaultStyle: false, tooltip, patch: patchSpecification });
    Object.assign(this, { specification, size, view: this.embedding.view, tableNames: this.embedding.vgSpec.data.map(({ name }) => name) });
    this.view.addEventListener("click", (_, item) => this.handleClick(item?.datum));
    if (parsedSpecification.autosize.type === "fit") await this.view.resize().runAsync(); // Labels that depend on the fitted size need a second pass.
  }

  updateView() {
    const size = { width: this.fixedWidth ?? this.availableWidth, height: this.height };
    const tables = this.takeChangedTables().filter(([name]) => this.tableNames.includes(name));
    const isResized = size.width !== this.size.width || size.height !== this.size.height;
    if (!tables.length && !isResized) return;
    for (const [name, rows] of tables) {
      const tuples = this.view.data(name);
      if (this.preview && tuples.length === rows.length) this.view.change(name, modifyTuples(this.view.changeset(), tuples, rows));
      else this.view.data(name, rows);
    }
    if (isResized) this.view.width((this.size = size).width).height(size.height);
    return (this.preview?.tables && !isResized ? this.view : this.view.resize()).runAsync();
  }

  takeChangedTables(includesUnchanged = false) {
    return Object.entries(this.committed.tables).flatMap(([name, committed]) => {
      const [preview, painted] = [JSON.stringify(this.preview?.tables[name]), this.paintedTables[name]];
      if (!includesUnchanged && painted?.committed === committed && painted.preview === preview) return [];
      this.paintedTables[name] = { committed, preview };
      return [[name, toRows(this.getColumns(name))]];
    });
  }

  handleClick(datum) {
    const { clickFields, seekField } = this.definition;
    if (seekField && datum?.[seekField] !== undefined) this.figure.page.getCursor()?.performAction(datum[seekField]);
    if (!clickFields.length || clickFields.some((field) => datum?.[field] === undefined)) return;
    this.figure.page.send(this.name, Object.fromEntries(clickFields.map((field) => [field, datum[field]])));
  }

  toggleDataTable() {
    this.dataTable.hidden = !this.dataTable.hidden;
    this.toggleButton.ariaExpanded = !this.dataTable.hidden;
    if (!this.dataTable.hidden) this.fillDataTable();
  }

  // `definition.listing` is a table's name, and [field, title] pairs or null for all of its columns.
  fillDataTable() {
    const [tableName, titles] = this.definition.listing;
    const columns = new Map(this.getColumns(tableName));
    const titledColumns = titles?.filter(([field]) => columns.has(field)).map(([field, title]) => [title, columns.get(field)]) ?? [...columns];
    const table = document.createElement("table");
    const addRow = (section, tag, cells) =>
      section.insertRow().append(...cells.map((cell) => Object.assign(document.createElement(tag), { textContent: cell ?? "" })));
    const formatCell = (value) => (typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value);
    addRow(table.createTHead(), "th", titledColumns.map(([title]) => title));
    const body = table.createTBody();
    titledColumns[0]?.[1].forEach((_, index) => addRow(body, "td", titledColumns.map(([, values]) => formatCell(values[index]))));
    this.dataTable.className = "pg-table";
    this.dataTable.replaceChildren(table);
  }

  destroy() {
    this.isDestroyed = true;
    this.resizeObserver.disconnect();
    this.embedding?.finalize();
  }
}
