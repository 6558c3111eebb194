// Which point of a chart the pointer or the keyboard means, and what its tooltip says. A hit is a
// series, an index into it, and the x at which it is read.

const REACH_PIXELS = 8;
const MARK_PIXELS = 3;
const MAX_TIP_ROWS = 12;

function distanceToSegment([x, y], [x1, y1], [x2, y2]) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const share = clamp(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy) || 0, 0, 1);
  return Math.hypot(x1 + share * dx - x, y1 + share * dy - y);
}

function leastBy(items, measure) {
  let [best, least] = [null, Infinity];
  for (const item of items) {
    const value = measure(item);
    if (value <= least && value < Infinity) [best, least] = [item, value];
  }
  return best;
}

class PointChart extends Chart {
  pixel(series, index) {
    return [this.x.place(series.x[index]), this.y.place(series.y[index])];
  }

  // Some points only shape the drawing: an interval's ends, an empty bin, the foot of a step.
  isSample({ mark, x, y }, index) {
    if (this.rows.length && y[index] >= this.rows.length) return false;
    if (mark === "interval") return index % 3 === 1;
    if (mark === "histogram") return y[index] !== 0 && index + 1 < x.length;
    return mark !== "step" || index > 0 || x[0] !== x[1];
  }

  hit(series, index, at) {
    const { mark, x } = series;
    at ??= mark === "histogram" ? (x[index] + x[index + 1]) / 2 : x[index];
    return { series, index, at };
  }

  samples(series) {
    series.samples ??= series.x.flatMap((_, i) =>
      this.isSample(series, i) ? this.hit(series, i) : [],
    );
    return series.samples;
  }

  // What the keyboard walks along: each series, or each row, in order of x.
  tracks() {
    let tracks = this.visibleSeries().map((series) => [...this.samples(series)]);
    if (this.rows.length) {
      const hits = tracks.flat();
      tracks = this.rows.map(() => []);
      for (const hit of hits) tracks[hit.series.y[hit.index]]?.push(hit);
    }
    return tracks.map((track) => track.sort((a, b) => a.at - b.at));
  }

  // Each of the next three gives the hits of a series near a pointer, with their distances.
  nearMarks(series, [x, y]) {
    const { mark } = series;
    const distance = ({ index, at }) => {
      const [across, down] = this.pixel(series, index).map((pixel, i) => pixel - [x, y][i]);
      if (this.rows.length && Math.abs(down) > ROW_HEIGHT / 2) return Infinity;
      return mark in SCATTER_SHAPES && !this.x.has(at) ? Infinity : Math.hypot(across, down);
    };
    const hit = leastBy(this.samples(series), distance);
    // A mark has a size, so it wins over a line that runs through it.
    return hit ? [{ ...hit, distance: distance(hit) - MARK_PIXELS }] : [];
  }

  // The indexes of the points from which a piece of the curve within reach begins.
  piecesNear(series, x) {
    const [first, last] = [-REACH_PIXELS, REACH_PIXELS].map((reach) =>
      Math.max(lastAtOrBefore(series.x, this.x.valueAt(x + reach)), 0),
    );
    return series.x.slice(first, last + 1).map((_, i) => first + i);
  }

  nearLine(series, pointer) {
    const [x, y] = pointer;
    return this.piecesNear(series, x).map((from) => {
      const ends = [from, Math.min(from + 1, series.x.length - 1)];
      const [a, b] = ends.map((index) => this.pixel(series, index));
      const index = leastBy(ends, (end) => {
        const [px, py] = this.pixel(series, end);
        const outside = this.x.has(series.x[end]) ? 0 : 1e15;
        return Math.max(Math.abs(px - x), 2) + Math.abs(py - y) / 1000 + outside;
      });
      // Away from every line, the pointer means what is straight above or below it.
      const aside = Math.max(a[0] - x, x - b[0], 0);
      let distance = distanceToSegment(pointer, a, b);
      if (distance > REACH_PIXELS) distance += aside > 2 ? 1e3 * aside : aside;
      return { ...this.hit(series, index ?? from), distance };
    });
  }

  nearSteps(series, pointer) {
    const [x, y] = pointer;
    const filled = series.mark === "histogram";
    const pieces = this.piecesNear(series, x).filter((index) => this.isSample(series, index));
    return pieces.map((index) => {
      const next = Math.min(index + 1, series.x.length - 1);
      const [[left, top], [right]] = [this.pixel(series, index), this.pixel(series, next)];
      const foot = filled ? this.bottom : this.y.place(series.y[Math.max(index - 1, 0)]);
      const edges = [
        [
          [left, top],
          [right, top],
        ],
        [
          [left, top],
          [left, foot],
        ],
        [
          [right, top],
          [right, filled ? foot : top],
        ],
      ];
      let distance = Math.min(...edges.map((ends) => distanceToSegment(pointer, ...ends)));
      const within = left <= x && x < right;
      if (within && filled && y > top) distance = Math.min(distance, 3 + distance / 1000);
      if (!within) distance = distance > REACH_PIXELS ? Infinity : distance + 0.01;
      const between = within && (filled || this.plot.x.unit !== "count");
      return { ...this.hit(series, index, between ? this.x.valueAt(x) : null), distance };
    });
  }

  // Of two that are as near, the later series is drawn on top.
  find(...pointer) {
    const near = (series) => {
      if (this.rows.length || !(series.mark in CURVES)) return this.nearMarks(series, pointer);
      return series.mark === "line"
        ? this.nearLine(series, pointer)
        : this.nearSteps(series, pointer);
    };
    return leastBy(this.visibleSeries().flatMap(near), (hit) => hit.distance);
  }

  // What another series has at the very place of a hit, if anything.
  beside(hit, series) {
    const { mark, x, y } = series;
    if (this.rows.length) return null;
    if (mark === "step" || mark === "histogram") {
      const index = lastAtOrBefore(x, hit.at);
      if (index < 0 || hit.at > x.at(-1) || mark !== hit.series.mark) return null;
      if (mark === "step") return this.hit(series, index, hit.at);
      const sameBin = [0, 1].every((end) => x[index + end] === hit.series.x[hit.index + end]);
      return sameBin && (y[index] || this.plot.y.unit === "count")
        ? this.hit(series, index, hit.at)
        : null;
    }
    const index = x.indexOf(hit.at);
    return index >= 0 && index === x.lastIndexOf(hit.at) ? this.hit(series, index) : null;
  }

  // A place has the digits that tell it from the next pixel, and from the next point.
  heading({ series, index, at }) {
    const { mark, x, y } = series;
    if (this.rows.length) return this.rows[y[index]];
    const gaps = [x[index] - x[index - 1], x[index + 1] - x[index]].filter((gap) => gap > 0);
    const text = (value) => this.x.text(value, Math.min(this.x.pixelSize(value), ...gaps));
    if (mark === "histogram") return `${text(x[index])} to ${text(x[index + 1])}`;
    return this.plot.names?.[at - 1] ?? `${this.plot.x.label} ${text(at)}`;
  }

  value({ series: { mark, x, y }, index }) {
    if (!this.rows.length) return this.y.text(y[index]);
    const [low, estimate, high] = [-1, 0, 1].map((i) => this.x.text(x[index + i] ?? 0));
    return mark === "interval" && x[index - 1] < x[index + 1]
      ? `${estimate} (${low} to ${high})`
      : estimate;
  }

  // Fills the tooltip, the series that was meant first, and returns where the hit is.
  describe(hit) {
    const others = this.visibleSeries().filter((series) => series !== hit.series);
    const hits = [hit, ...others.flatMap((series) => this.beside(hit, series) ?? [])];
    const place = ({ series, index, at }) => [this.x.place(at), this.y.place(series.y[index])];
    element(this.tip, "b", {}, this.heading(hit));
    for (const each of hits.slice(0, MAX_TIP_ROWS)) {
      const { color, name } = each.series;
      const row = element(this.tip, "div", { class: `key c${color}` });
      row.classList.toggle("beside", each !== hit);
      element(row, "span", {}, shorten(name, 300));
      element(row, "b", {}, this.value(each));
      const [cx, cy] = place(each);
      if (this.x.has(each.at))
        element(this.overlay, "circle", { cx, cy, r: each === hit ? 5 : 3, class: `c${color}` });
    }
    return place(hit);
  }

  // A zoom that would hold nothing reaches out to the nearest point on each side.
  widen([from, to]) {
    if (this.holdsAny(from, to)) return [from, to];
    const places = this.tracks().flatMap((track) => track.map((hit) => hit.at));
    const before = leastBy(places, (at) => (at < from ? from - at : Infinity));
    const after = leastBy(places, (at) => (at > to ? at - to : Infinity));
    return [before ?? from, after ?? to];
  }

  holdsAny(from, to) {
    return this.visibleSeries().some((series) => {
      const { mark, x } = series;
      const spans = (i) => mark in CURVES && x[i] < from && x[i + 1] > from;
      if (mark === "bar" || mark === "interval") return true;
      return x.some((at, i) => this.isSample(series, i) && ((at >= from && at <= to) || spans(i)));
    });
  }
}
