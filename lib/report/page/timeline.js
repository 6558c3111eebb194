// A chart whose rows hold blocks. A block is its own hit.

const LANE_HEIGHT = 19;
const LEAST_LABEL_PIXELS = 34;

// Gives the width of a text inside a block. An id that overran its block would read as another.
function labelRuler(area) {
  const probe = element(area, "text", { class: "inside" });
  const { fontSize, fontFamily } = getComputedStyle(probe);
  probe.remove();
  const context = document.createElement("canvas").getContext("2d");
  context.font = `${fontSize} ${fontFamily}`;
  return (text) => context.measureText(text).width;
}

class Timeline extends Chart {
  get rowHeight() {
    return LANE_HEIGHT;
  }

  // Each block is four numbers: its distance from the one before, its length, row and count.
  get lanes() {
    if (this.unpacked) return this.unpacked;
    this.unpacked = this.rows.map(() => []);
    for (const series of this.plot.series) {
      for (let index = 0, at = 0; 4 * index < series.blocks.length; index++) {
        const [step, length, row, count] = series.blocks.slice(4 * index, 4 * index + 4);
        const frame = series.frames?.[index] || null;
        at += step;
        this.unpacked[row].push({ series, index, at, to: at + length, row, count, frame });
      }
    }
    for (const lane of this.unpacked) lane.sort((a, b) => a.at - b.at);
    return this.unpacked;
  }

  addToolbar(figure, before) {
    super.addToolbar(figure, before);
    before.after(
      element(
        figure,
        "p",
        { class: "note wheel" },
        "Ctrl and the wheel zoom; Shift and the wheel pan.",
      ),
    );
  }

  namedSeries() {
    return super.namedSeries().filter((series) => series.blocks.length);
  }

  tracks() {
    return this.lanes.map((lane) => lane.filter((block) => !block.series.hidden));
  }

  within(blocks, from = this.x.low, to = this.x.high) {
    return blocks.filter((block) => block.to >= from && block.at <= to);
  }

  holdsAny(from, to) {
    return this.tracks().some((lane) => this.within(lane, from, to).length);
  }

  // Its left end and width, and the path around it.
  shape({ at, to, row }) {
    const start = Math.max(this.x.place(at), this.left);
    const width = Math.max(Math.min(this.x.place(to), this.right) - start, 1);
    const [x, drawn] = width > 3 ? [start, width - 1] : [Math.floor(start), Math.round(width)];
    return { start, width, d: `M${x} ${this.y.place(row) - 8}h${drawn}v16h${-drawn}z` };
  }

  // Where there is no room for both, the colour still tells the name, but nothing else the frame.
  blockLabel({ series, frame }, pixels, widthOf) {
    const named = (ending) => {
      for (let room = pixels - ending.length * CHAR_WIDTH; room > LEAST_LABEL_PIXELS; room *= 0.9) {
        const text = shorten(series.name, room) + ending;
        if (widthOf(text) <= pixels) return text;
      }
      return "";
    };
    if (frame === null) return named("");
    const id = `#${frame}`;
    return named(` ${id}`) || (pixels > 2 * CHAR_WIDTH && widthOf(id) <= pixels ? id : named(""));
  }

  drawSeries(area) {
    const paths = new Map();
    const labels = [];
    const widthOf = labelRuler(area);
    for (const block of this.within(this.tracks().flat())) {
      const { start, width, d } = this.shape(block);
      if (!paths.has(block.series)) paths.set(block.series, new Set());
      paths.get(block.series).add(d);
      const text = this.blockLabel(block, width - 5, widthOf);
      if (text) labels.push([start + 3, this.y.place(block.row) + 4, text]);
    }
    for (const [series, shapes] of paths)
      series.path = element(area, "path", {
        d: [...shapes].join(""),
        class: `bar c${series.color}`,
      });
    for (const [x, y, text] of labels) element(area, "text", { x, y, class: "inside" }, text);
  }

  find(x, y) {
    const lane = this.lanes[Math.round(this.y.valueAt(y))] ?? [];
    const near = this.within(lane, this.x.valueAt(x - 3), this.x.valueAt(x + 3));
    const at = this.x.valueAt(x);
    const distance = (block) =>
      Math.max(block.at - at, at - block.to, 0) + (block.to - block.at) / 1e15;
    return leastBy(near, (block) => (block.series.hidden ? Infinity : distance(block)));
  }

  // The other blocks of its frame are outlined too.
  describe(block) {
    const { series, at, to, row, count, frame } = block;
    const length = quantityText(to - at, this.plot.x.unit);
    const start = this.x.text(at, Math.min(this.x.pixelSize(at), to - at || Infinity));
    element(this.tip, "b", { class: `key c${series.color}` }, shorten(series.name, 500));
    if (frame !== null) element(this.tip, "div", {}, `frame ${frame}`);
    element(
      this.tip,
      "div",
      {},
      `${count > 1 ? `${count} times within ` : ""}${length}, from ${start}`,
    );
    element(
      this.tip,
      "div",
      { class: "beside" },
      shorten(this.rows.slice(0, row + 1).findLast(Boolean) ?? "", 500),
    );

    const kin =
      frame === null
        ? []
        : this.tracks()
            .flat()
            .filter((other) => other.frame === frame);
    const outline = (blocks) =>
      this.within(blocks)
        .map((each) => this.shape(each).d)
        .join("");
    element(this.overlay, "path", { d: outline(kin), class: "kin" });
    element(this.overlay, "path", { d: outline([block]) });
    return [this.x.place(at), this.y.place(row)];
  }
}
