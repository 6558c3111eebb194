// A chart whose rows hold blocks. Unlike other charts with rows it zooms, and it pans.

const LANE_HEIGHT = 19;
const LEAST_LABEL_PIXELS = 34;

class Timeline extends Chart {
  get zoomable() {
    return true;
  }

  get rowHeight() {
    return LANE_HEIGHT;
  }

  // Each block is four numbers: its distance from the one before, its length, row and count.
  get lanes() {
    if (this.unpacked) return this.unpacked;
    this.unpacked = this.rows.map(() => []);
    for (const series of this.plot.series) {
      for (let i = 0, from = 0; i < series.blocks.length; i += 4) {
        const [step, length, row, count] = series.blocks.slice(i, i + 4);
        from += step;
        this.unpacked[row].push({ series, from, to: from + length, count });
      }
    }
    return this.unpacked;
  }

  addToolbar(figure, before) {
    const bar = figure.insertBefore(element(figure, "div", { class: "toolbar" }), before);
    element(bar, "span", { class: "note" }, "Ctrl and the wheel zoom; Shift and the wheel pan");
    this.addZoomControls(bar);
  }

  drawLane(area, blocks, y) {
    const paths = new Map();
    const labels = [];
    for (const { series, from, to } of blocks) {
      if (to < this.x.low || from > this.x.high) continue;
      const start = Math.max(this.x.place(from), this.left);
      const width = Math.max(Math.min(this.x.place(to), this.right) - start, 1);
      if (!paths.has(series.color)) paths.set(series.color, new Set());
      const [x, drawn] = width > 3 ? [start, width - 1] : [Math.floor(start), Math.round(width)];
      paths.get(series.color).add(`M${x} ${y - 8}h${drawn}v16h${-drawn}z`);
      if (width > LEAST_LABEL_PIXELS) labels.push([start + 4, shorten(series.name, width - 8)]);
    }
    for (const [color, shapes] of paths)
      element(area, "path", { d: [...shapes].join(""), class: `bar c${color}` });
    for (const [x, text] of labels) element(area, "text", { x, y: y + 4, class: "inside" }, text);
  }

  drawSeries(area) {
    this.lanes.forEach((blocks, row) => this.drawLane(area, blocks, this.y.place(row)));
  }

  hover(x, y) {
    const row = Math.round(this.y.valueAt(y));
    const at = this.x.valueAt(x);
    const distance = ({ from, to }) => Math.max(from - at, at - to, 0);
    const reach = this.x.valueAt(x + 3) - at;
    const near = (this.lanes[row] ?? []).filter((block) => distance(block) <= reach);
    const [block] = near.sort((a, b) => distance(a) - distance(b));
    this.overlay.replaceChildren();
    this.tip.replaceChildren();
    this.tip.hidden = !block;
    if (!block) return;
    const { unit } = this.plot.x;
    const length = quantityText(block.to - block.from, unit);
    const start = quantityText(block.from, unit, Math.max(reach / 10, 1));
    element(this.tip, "b", {}, shorten(block.series.name, 500));
    const what = block.count > 1 ? `${block.count} times within ${length}` : length;
    element(this.tip, "div", {}, `${what}, from ${start}`);
    this.placeTip(x, y);
  }

  listen() {
    super.listen();
    this.svg.onwheel = (event) => {
      const pans = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!event.ctrlKey && !pans) return;
      event.preventDefault();
      const { low, high } = this.x;
      const [first, last] = this.plot.extent;
      const delta = event.deltaX || event.deltaY;
      const at = this.x.valueAt(event.clientX - this.svg.getBoundingClientRect().left);
      const length = clamp((high - low) * (pans ? 1 : 1.003 ** delta), 10, last - first);
      const from = pans
        ? low + (delta * length) / (this.right - this.left)
        : at - ((at - low) / (high - low)) * length;
      const start = clamp(from, first, last - length);
      this.setZoom(length < last - first ? [start, start + length] : null);
    };
  }
}
