// Draws a plot as SVG at the width it has, and again for every zoom. Names only ever become text
// nodes.

const CHAR_WIDTH = 6.8;
const ROW_HEIGHT = 26;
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
    this.svg = element(this.frame, "svg", { role: "img", "aria-label": label });
    this.tip = element(this.frame, "div", { class: "tip", hidden: "" });
    this.listen();
    this.draw();
    new ResizeObserver(() => this.frame.clientWidth !== this.width && this.draw()).observe(figure);
  }

  get zoomable() {
    return !this.rows.length;
  }

  get rowHeight() {
    return ROW_HEIGHT;
  }

  addToolbar(figure, before) {
    const bar = figure.insertBefore(element(figure, "div", { class: "toolbar" }), before);
    for (const series of this.plot.series.filter((s) => s.name)) {
      const attributes = { class: `key c${series.color}`, "aria-pressed": true };
      const button = element(bar, "button", attributes, series.name);
      button.onclick = () => {
        series.hidden = !series.hidden;
        button.setAttribute("aria-pressed", !series.hidden);
        this.draw();
      };
    }
    if (this.zoomable) this.addZoomControls(bar);
  }

  addZoomControls(bar) {
    this.hint = element(bar, "span", { class: "hint" }, "Drag to zoom");
    this.reset = element(bar, "button", { class: "reset", hidden: "" }, "Reset zoom");
    this.reset.onclick = () => this.setZoom(null);
  }

  visibleSeries() {
    return this.plot.series.filter((series) => !series.hidden);
  }

  // The scale along "x" or "y" that holds every point within the zoom.
  fit(name) {
    const axis = this.plot[name];
    const extent = name === "x" && this.linked.find((chart) => chart.plot.extent)?.plot.extent;
    if (extent) return new Scale(axis, ...extent);
    const [from, to] = (name === "y" && this.zoom) || [-Infinity, Infinity];
    let [low, high] = [Infinity, -Infinity];
    const widen = (value) => {
      if (axis.log && value <= 0) return;
      low = Math.min(low, value);
      high = Math.max(high, value);
    };
    for (const series of this.visibleSeries()) {
      if (axis.zero || series.mark === (name === "x" ? "bar" : "histogram")) widen(0);
      const holds = series.mark === "step" || series.mark === "histogram";
      series.x.forEach((x, i) => {
        if (x <= to && (x >= from || (holds && series.x[i + 1] > from))) widen(series[name][i]);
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
    this.y = rows.length ? new Scale({}, -0.5, rows.length - 0.5) : this.fit("y");
    const ticks = rows.length ? rows.map((name, i) => [i, name]) : this.y.ticks(follows ? 3 : 5, true);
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
    for (const [value, text] of this.x.ticks(Math.floor((right - left) / 80))) {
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

  drawRule({ vertical, value, label }) {
    const { left, right, top, bottom } = this;
    const at = (vertical ? this.x : this.y).place(value);
    if (vertical && (at < left - 1 || at > right + 1)) return;
    if (vertical) this.line(at, top, at, bottom, "rule");
    else this.line(left, at, right, at, "rule");
    const anchor = vertical && at < (left + right) / 2 ? "start" : "end";
    this.label(vertical ? at : right, (vertical ? top : at) - 9, anchor, label).classList.add("halo");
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
      column.push([clamp(x, -1e6, 1e6), this.y.place(series.y[i])]);
    });
    if (column.length) flush();
    return points.map((point) => point.map((pixel) => +pixel.toFixed(1)));
  }

  pathOf(series) {
    const point = (i) => [this.x.place(series.x[i]), this.y.place(series.y[i])];
    const join = (make) => series.x.map((_, i) => make(...point(i), i)).join("");
    if (series.mark in SCATTER_SHAPES) {
      const places = series.x.map((_, i) => point(i).map(Math.round));
      const inside = places.filter(([x]) => x >= this.left - 1 && x <= this.right + 1);
      return [...new Set(inside.map((at) => `M${at}${SCATTER_SHAPES[series.mark]}`))].join("");
    }
    if (series.mark === "bar") {
      const zero = Math.max(this.x.place(0), this.left);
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
    for (const rule of this.plot.rules) this.drawRule(rule);
    this.overlay = element(this.svg, "g", { class: "overlay" });
  }

  drawSeries(area, width) {
    for (const series of this.visibleSeries()) {
      const d = this.pathOf(series);
      const path = element(area, "path", { d, class: `${series.mark} c${series.color}` });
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
      chart.tip.hidden = true;
      chart.draw();
    }
  }

  // The index of the point of a series that the pointer means, and how far off it is.
  nearest(series, x, y) {
    const value = this.x.valueAt(x);
    let best = { index: -1, distance: Infinity };
    series.x.forEach((at, index) => {
      const across = Math.abs(this.x.place(at) - x);
      const down = Math.abs(this.y.place(series.y[index]) - y);
      let distance = Math.max(across, 2) + down / 1000 + across / 1e6;
      if (this.rows.length) {
        distance = down <= ROW_HEIGHT / 2 ? across : Infinity;
      } else if (series.mark === "histogram" || series.mark === "step") {
        const end = series.x[index + 1] ?? (series.mark === "step" ? Infinity : at);
        distance = at <= value && value < end ? 0 : Infinity;
      } else if (at < this.x.low || at > this.x.high) {
        distance = Infinity;
      } else if (series.mark in SCATTER_SHAPES) {
        distance = Math.hypot(across, down);
      }
      if (distance < best.distance) best = { index, distance };
    });
    return { series, ...best };
  }

  // The heading and the value that a hit shows.
  describe({ series, index }, pointer) {
    const xText = (value) => quantityText(value, this.plot.x.unit);
    const x = series.x[index];
    if (series.mark === "interval") {
      const [low, estimate, high] = series.x.slice(index - (index % 3));
      const interval = low < high ? ` (${xText(low)} to ${xText(high)})` : "";
      return [this.rows[series.y[index]], xText(estimate) + interval];
    }
    if (this.rows.length) return [this.rows[series.y[index]], xText(x)];
    const value = quantityText(series.y[index], this.plot.y.unit);
    if (series.mark === "histogram") return [`${xText(x)} to ${xText(series.x[index + 1])}`, value];
    const at = series.mark === "step" && this.plot.x.unit !== "count" ? this.x.valueAt(pointer) : x;
    return [`${this.plot.x.label} ${xText(at)}`, value];
  }

  hover(x, y) {
    const hits = this.visibleSeries()
      .map((series) => this.nearest(series, x, y))
      .filter((hit) => hit.index >= 0)
      .sort((a, b) => a.distance - b.distance);
    this.overlay.replaceChildren();
    this.tip.replaceChildren();
    this.tip.hidden = !hits.length;
    if (!hits.length) return;

    // Other series are read at the same x as the nearest point, where they have one.
    const pointed = hits[0].series.x[hits[0].index];
    const [heading] = this.describe(hits[0], x);
    element(this.tip, "b", {}, heading);
    for (const series of this.visibleSeries()) {
      const hit = hits.find((other) => other.series === series);
      if (!hit || this.tip.children.length > 12) continue;
      if (series.mark === "line" && series.x[hit.index] !== pointed)
        hit.index = series.x.indexOf(pointed);
      if (hit.index < 0 || this.describe(hit, x)[0] !== heading) continue;
      const row = element(this.tip, "div", { class: `key c${series.color}` });
      element(row, "span", {}, shorten(series.name, 220));
      element(row, "b", {}, this.describe(hit, x)[1]);
      if (series.mark === "bar") continue;
      const held = series.mark === "step" || series.mark === "histogram";
      const cx = held ? x : this.x.place(series.x[hit.index]);
      const cy = this.y.place(series.y[hit.index]);
      element(this.overlay, "circle", { cx, cy, r: 4, class: `c${series.color}` });
    }
    this.placeTip(x, y);
  }

  placeTip(x, y) {
    const room = this.tip.offsetWidth + 14;
    this.tip.style.left = Math.max(x + room > this.width ? x - room : x + 14, 0) + "px";
    this.tip.style.top = Math.max(y - this.tip.offsetHeight - 8, 0) + "px";
  }

  listen() {
    let start = null;
    const pointer = (event) => {
      const box = this.svg.getBoundingClientRect();
      return [clamp(event.clientX - box.left, this.left, this.right), event.clientY - box.top];
    };
    this.svg.onpointerdown = (event) => {
      this.hover(...pointer(event));
      if (!this.zoomable || event.button) return;
      [start] = pointer(event);
      this.svg.setPointerCapture(event.pointerId);
    };
    this.svg.onpointermove = (event) => {
      const [x, y] = pointer(event);
      this.hover(x, y);
      if (start === null) return;
      const [width, height] = [Math.abs(x - start), this.bottom - this.top];
      element(this.overlay, "rect", { x: Math.min(x, start), y: this.top, width, height });
    };
    this.svg.onpointerup = (event) => {
      const ends = [start, pointer(event)[0]].sort((a, b) => a - b);
      const dragged = start !== null && ends[1] - ends[0] > 5;
      start = null;
      if (dragged) this.setZoom(ends.map((pixel) => this.x.valueAt(pixel)));
    };
    this.svg.onpointerleave = this.svg.onpointercancel = (event) => {
      start = null;
      if (event.type === "pointerleave" && event.pointerType === "touch") return;
      this.tip.hidden = true;
      this.overlay.replaceChildren();
    };
    this.svg.ondblclick = () => this.zoom && this.setZoom(null);
  }
}

