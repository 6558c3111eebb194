// Draws a plot as SVG at the width it has, and again for every zoom. Names only ever become text
// nodes. What a hit is, a subclass says: it has find(), tracks(), describe() and holdsAny().

const CHAR_WIDTH = 6.8;
const ROW_HEIGHT = 26;
const FIRST_KEYS = 12;
const CURVES = { line: true, step: true, histogram: true };
const SCATTER_SHAPES = {
  dot: "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  plus: "m-3 0h6m-3-3v6",
  cross: "m-3-3l6 6m0-6l-6 6",
};

function element(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function shorten(text, pixels) {
  const fit = Math.max(Math.floor(pixels / CHAR_WIDTH), 4);
  return text.length > fit ? text.slice(0, fit - 1) + "\u2026" : text;
}

class Chart {
  constructor(figure) {
    this.plot = JSON.parse(figure.querySelector("script").textContent);
    this.rows = this.plot.rows;
    this.zoom = null;
    this.linked = [this];

    const still = figure.querySelector(".still");
    this.addToolbar(figure, still);
    this.frame = figure.insertBefore(element(figure, "div", { class: "chart" }), still);
    still.remove();
    const label = figure.querySelector("h3").textContent;
    const help = element(figure, "p", { class: "note keys" }, KEY_HELP);
    this.frame.after(help);
    Object.assign(this.frame, {
      tabIndex: 0,
      role: "application",
      ariaLabel: `${label}. ${KEY_HELP}`,
    });
    this.svg = element(this.frame, "svg", { role: "img", "aria-label": label });
    this.tip = element(this.frame, "div", { class: "tip", role: "status" });
    listenToMouse(this);
    listenToKeys(this);
    this.draw();
    new ResizeObserver(() => this.frame.clientWidth !== this.width && this.draw()).observe(figure);
  }

  get rowHeight() {
    return ROW_HEIGHT;
  }

  namedSeries() {
    return this.plot.series.filter((series) => series.name);
  }

  // Colours come round again, so pointing at a name also picks out its series.
  addKey(bar, series) {
    const attributes = { class: `key c${series.color}`, "aria-pressed": true };
    const button = element(bar, "button", attributes, series.name);
    const pickOut = (on) => {
      this.frame.classList.toggle("picking", on && !series.hidden);
      series.path?.classList.toggle("picked", on);
    };
    button.onpointerenter = (event) => pickOut(event.pointerType !== "touch");
    button.onfocus = () => pickOut(button.matches(":focus-visible"));
    button.onpointerleave = button.onblur = () => pickOut(false);
    button.onclick = () => {
      series.hidden = !series.hidden;
      button.setAttribute("aria-pressed", !series.hidden);
      pickOut(false);
      this.draw();
    };
    return button;
  }

  // A long legend begins with its first names, and the first of each colour.
  addToolbar(figure, before) {
    const bar = figure.insertBefore(element(figure, "div", { class: "toolbar" }), before);
    const colors = new Set();
    const later = [];
    this.namedSeries().forEach((series, index) => {
      const key = this.addKey(bar, series);
      key.hidden = index >= FIRST_KEYS && colors.has(series.color);
      if (key.hidden) later.push(key);
      colors.add(series.color);
    });
    if (later.length) {
      const more = element(bar, "button", { class: "more" }, `and ${later.length} more`);
      more.onclick = () => {
        for (const key of later) key.hidden = false;
        later[0].focus();
        more.remove();
      };
    }
    this.hint = element(bar, "span", { class: "hint" }, "Drag to zoom");
    this.reset = element(bar, "button", { class: "reset", hidden: "" }, "Reset zoom");
    this.reset.onclick = () => {
      this.setZoom(null);
      this.frame.focus({ preventScroll: true });
    };
  }

  visibleSeries() {
    return this.plot.series.filter((series) => !series.hidden);
  }

  // The scale along "x" or "y" that holds every point within the zoom, and the ends of
  // the lines that cross it.
  fit(name, zoom = null) {
    const axis = this.plot[name];
    const extent = name === "x" && this.linked.find((chart) => chart.plot.extent)?.plot.extent;
    if (extent) return new Scale(axis, ...extent);
    const [from, to] = zoom ?? [-Infinity, Infinity];
    let [low, high] = [Infinity, -Infinity];
    const widen = (value) => {
      if (axis.log && value <= 0) return;
      low = Math.min(low, value);
      high = Math.max(high, value);
    };
    for (const series of this.visibleSeries()) {
      if (axis.zero || series.mark === (name === "x" ? "bar" : "histogram")) widen(0);
      const { mark, x } = series;
      x.forEach((at, i) => {
        const begun = at >= from || (mark in CURVES && x[i + 1] > from);
        if (begun && (at <= to || (mark === "line" && x[i - 1] < to))) widen(series[name][i]);
      });
    }
    for (const rule of this.plot.rules) if (!!rule.vertical === (name === "x")) widen(rule.value);
    return new Scale(axis, low, high);
  }

  // Returns the y axis' ticks.
  layOut() {
    const rows = this.rows;
    this.width = this.frame.clientWidth;
    this.top = this.plot.y.label || this.plot.rules.some((rule) => rule.label) ? 26 : 8;
    // Of charts that stand one above the other, the first is the main one.
    const follows = this.frame.closest("section > figure + figure");
    const height = follows ? 130 : this.width > 700 ? 250 : 190;
    this.bottom = this.top + (rows.length ? rows.length * this.rowHeight : height);
    this.isEmpty = !!this.zoom && !this.holdsAny(...this.zoom);
    if (rows.length) this.y = new Scale({}, -0.5, rows.length - 0.5);
    else this.y = this.fit("y", this.isEmpty ? null : this.zoom);
    const ticks = rows.length
      ? rows.map((name, i) => [i, name])
      : this.y.ticks(follows ? 3 : 5, true);
    this.y.span(...(rows.length ? [this.top, this.bottom] : [this.bottom, this.top]));

    const widest = Math.max(...ticks.map(([, label]) => label.length), 6) * CHAR_WIDTH;
    const hasBars = this.plot.series.some((series) => series.mark === "bar");
    this.left = Math.min(widest + 1, this.width * 0.38) + 14;
    this.right = this.width - (hasBars ? 72 : 14);
    this.x = this.zoom ? new Scale(this.plot.x, ...this.zoom) : this.fit("x");
    this.x.span(this.left, this.right);
    return ticks;
  }

  label(x, y, anchor, text) {
    return element(this.svg, "text", { x, y: y + 4, "text-anchor": anchor }, text);
  }

  line(x1, y1, x2, y2, kind) {
    element(this.svg, "line", { x1, y1, x2, y2, class: kind });
  }

  drawAxes(yTicks) {
    const { left, right, top, bottom } = this;
    for (const [value, text] of yTicks) {
      const y = this.y.place(value);
      if (!this.rows.length) this.line(left, y, right, y, "grid");
      this.label(left - 10, y, "end", shorten(text, left - 14));
    }
    let freeFrom = 0;
    for (const [value, text] of this.x.ticks(Math.max(Math.floor((right - left) / 80), 3))) {
      const x = this.x.place(value);
      const half = (text.length * CHAR_WIDTH) / 2;
      this.line(x, top, x, bottom + 4, value === 0 ? "axis" : "grid");
      if (x - half < freeFrom || x + half > this.width + 8) continue;
      this.label(x, bottom + 15, "middle", text).classList.add("xtick");
      freeFrom = x + half + CHAR_WIDTH;
    }
    this.line(left, bottom, right, bottom, "axis");
    this.label((left + right) / 2, bottom + 34, "middle", this.plot.x.label);
    this.label(0, 7, "start", this.plot.y.label);
  }

  // A label that would cover one of the boxes in `taken` waits for a zoom.
  drawRule({ vertical, value, label }, taken) {
    const { left, right, top, bottom } = this;
    const at = (vertical ? this.x : this.y).place(value);
    if (vertical && (at < left - 1 || at > right + 1)) return;
    if (vertical) this.line(at, top, at, bottom, "rule");
    else this.line(left, at, right, at, "rule");
    const anchor = vertical && at < (left + right) / 2 ? "start" : "end";
    const [x, y] = vertical ? [at, top - 9] : [right, at - 9];
    const width = label.length * CHAR_WIDTH;
    const start = anchor === "start" ? x : x - width;
    const covers = (box) =>
      Math.abs(box.y - y) < 12 && box.start < start + width && start < box.end;
    if (!label || taken.some(covers)) return;
    taken.push({ start, end: start + width, y });
    this.label(x, y, anchor, label).classList.add("halo");
  }

  // Each pixel column draws only its first, lowest, highest and last point.
  curve(series) {
    const points = [];
    let column = [];
    const flush = () => {
      const ys = column.map(([, y]) => y);
      const extreme = (pick) => ys.indexOf(ys.reduce((a, b) => pick(a, b)));
      const kept = new Set([0, extreme(Math.min), extreme(Math.max), ys.length - 1]);
      for (const i of [...kept].sort((a, b) => a - b)) points.push(column[i]);
      column = [];
    };
    series.x.forEach((value, i) => {
      if (series.x[i + 1] < this.x.low || series.x[i - 1] > this.x.high) return;
      const x = this.x.place(value);
      if (column.length && Math.floor(x) !== Math.floor(column[0][0])) flush();
      column.push([x, this.y.place(series.y[i])]);
    });
    if (column.length) flush();
    // Far into a zoom, the two ends lie further out than browsers can draw.
    for (const [end, inner] of points.length > 1
      ? [
          [0, 1],
          [-1, -2],
        ]
      : []) {
      const [[x, y], [toX, toY]] = [points.at(end), points.at(inner)];
      const edge = clamp(x, this.left - 10, this.right + 10);
      const rise = series.mark === "line" && edge !== x ? ((toY - y) * (edge - x)) / (toX - x) : 0;
      points.at(end).splice(0, 2, edge, y + (rise || 0));
    }
    return points.map((point) => point.map((pixel) => +clamp(pixel, -1e6, 1e6).toFixed(1)));
  }

  pathOf(series) {
    const across = (value) => clamp(this.x.place(value), this.left - 10, this.right + 10);
    const point = (i) => [across(series.x[i]), clamp(this.y.place(series.y[i]), -1e6, 1e6)];
    const join = (make) => series.x.map((_, i) => make(...point(i), i)).join("");
    if (series.mark in SCATTER_SHAPES) {
      const places = series.x.map((_, i) => point(i).map(Math.round));
      const inside = places.filter(([x]) => x >= this.left - 1 && x <= this.right + 1);
      return [...new Set(inside.map((at) => `M${at}${SCATTER_SHAPES[series.mark]}`))].join("");
    }
    if (series.mark === "bar") {
      const zero = clamp(this.x.place(0), this.left, this.right);
      const length = (x) => Math.sign(x - zero) * Math.max(Math.abs(x - zero), 1);
      return join((x, y) => `M${zero} ${y - 8}h${length(x)}v16H${zero}z`);
    }
    if (series.mark === "interval") {
      const cap = "m0-5v10m0-5";
      const dot = SCATTER_SHAPES.dot + "m3 0";
      return join((x, y, i) => [`M${x} ${y}${cap}`, `H${x}${dot}`, `H${x}${cap}`][i % 3]);
    }
    const points = this.curve(series);
    if (!points.length) return "";
    if (series.mark === "line") {
      const sparse = points.length * 14 < this.right - this.left;
      const dots = points.map((at) => `M${at}m-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0`);
      return "M" + points.join("L") + (sparse ? dots.join("") : "");
    }
    const steps = points.map(([x, y]) => `H${x}V${y}`).join("");
    if (series.mark === "step") return `M${points[0]}${steps}`;
    return `M${points[0][0]} ${this.bottom}${steps}V${this.bottom}`;
  }

  draw() {
    const yTicks = this.layOut();
    this.svg.replaceChildren();
    this.svg.setAttribute("width", this.width);
    this.svg.setAttribute("height", this.bottom + (this.plot.x.label ? 44 : 26));
    this.drawAxes(yTicks);

    // A nested svg clips what lies outside the zoom.
    const [x, y] = [this.left - 4, this.top - 4];
    const [width, height] = [Math.max(this.right - x + 4, 1), this.bottom - y + 4];
    const area = element(this.svg, "svg", { x, y, width, height, viewBox: [x, y, width, height] });
    this.drawSeries(area, width);
    const taken = [];
    for (const rule of this.plot.rules) this.drawRule(rule, taken);
    const middle = [(this.left + this.right) / 2, (this.top + this.bottom) / 2];
    if (this.isEmpty)
      this.label(...middle, "middle", "Nothing in this stretch").classList.add("halo");
    this.overlay = element(this.svg, "g", { class: "overlay" });
    this.show(null);
  }

  drawSeries(area, width) {
    for (const series of this.visibleSeries()) {
      const d = this.pathOf(series);
      const path = element(area, "path", { d, class: `${series.mark} c${series.color}` });
      series.path = path;
      // Lines of several points to a pixel become areas, and must not hide each other.
      path.classList.toggle("dense", series.mark === "line" && d.length > 20 * width);
      if (series.mark !== "bar") continue;
      series.x.forEach((value, i) => {
        const at = this.y.place(series.y[i]);
        if (at > this.bottom) return;
        this.label(this.width - 1, at, "end", quantityText(value, this.plot.x.unit));
      });
    }
  }

  setZoom(zoom) {
    for (const chart of this.linked) {
      chart.zoom = zoom;
      chart.reset.hidden = !zoom;
      chart.hint.hidden = !!zoom;
      chart.draw();
    }
  }

  widen(zoom) {
    return zoom;
  }

  // Shows what now lies between two pixels: no more than there is, and no less than the unit tells.
  zoomToPixels(from, to) {
    const whole = this.fit("x");
    const [start, end] = [from, to].map((pixel) => whole.place(this.x.valueAt(pixel)));
    if (!(end - start < 1 - 1e-9)) return this.setZoom(null);
    const first = clamp(start, 0, 1 - (end - start));
    let [low, high] = [first, first + end - start].map((share) => whole.valueAt(share));
    const { unit } = this.plot.x;
    const least = Math.max(
      { count: 1, ns: 10 }[unit] ?? 0,
      Math.abs(high) * 1e-12,
      whole.pixelSize(low) * 1e-12,
    );
    if (high - low < least) [low, high] = [(low + high - least) / 2, (low + high + least) / 2];
    if (unit === "count")
      [low, high] = [Math.round(low), Math.max(Math.round(high), Math.round(low) + 1)];
    if (whole.axis.log && low <= 0) return;
    this.setZoom(this.widen([low, high]));
  }

  zoomAround(pixel, factor) {
    if (factor === Infinity) return this.setZoom(null);
    const at = clamp(pixel, this.left, this.right);
    this.zoomToPixels(at - (at - this.left) * factor, at + (this.right - at) * factor);
  }

  // Marks a hit and gives its tooltip, beside the pointer if there is one.
  show(hit, pointer) {
    this.current = hit;
    this.byKeyboard = !!hit && !pointer;
    this.overlay.replaceChildren();
    this.tip.replaceChildren();
    if (!hit) return;
    const place = this.describe(hit);
    const [x, y] = pointer ?? [clamp(place[0], this.left, this.right), place[1]];
    const [width, height] = [this.tip.offsetWidth + 14, this.tip.offsetHeight + 10];
    this.tip.style.left = Math.max(x + width > this.width ? x - width : x + 14, 0) + "px";
    this.tip.style.top = (y < height ? y + 14 : y - height) + "px";
  }
}
