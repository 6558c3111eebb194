"use strict";

// Numbers and axes. Zooming needs new ticks, so these follow cell.c and scale.c.

const SUFFIXES = {
  ns: [" ns", " µs", " ms", " s"],
  bytes: [" B", " kB", " MB", " GB"],
  percent: ["%"],
};

function unitFor(size, unit) {
  const suffixes = SUFFIXES[unit] || [""];
  let rank = 0;
  while (rank + 1 < suffixes.length && size >= 1000 ** (rank + 1)) rank++;
  return { divisor: 1000 ** rank, suffix: suffixes[rank] };
}

// With a step, the text has the decimals that tell a value from the next.
function quantityText(value, unit, step, size = Math.abs(value)) {
  const { divisor, suffix } = unitFor(size, unit);
  if (step) {
    const decimals = clamp(Math.ceil(-Math.log10(step / divisor) - 1e-6), 0, 12);
    return value === 0 ? "0" : (value / divisor).toFixed(decimals) + suffix;
  }
  if (suffix) return (value / divisor).toFixed(1) + suffix;
  if (Number.isInteger(value)) return String(value);
  return Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2);
}

// The first quantity in a text, in its smallest unit; null if there is none.
function readQuantity(text) {
  const found = /([-+]?(?:INF|\d+\.?\d*(?:e[-+]\d+)?)) ?([a-zA-Zµ%]*)/.exec(text);
  if (!found) return null;
  const value = Number(found[1].replace("INF", "Infinity"));
  for (const [unit, suffixes] of Object.entries(SUFFIXES)) {
    const rank = suffixes.findIndex((suffix) => suffix.trim() === found[2]);
    if (rank >= 0) return { unit, value: value * 1000 ** rank };
  }
  return { unit: "", value };
}

// In values that rise; -1 if all are later.
function lastAtOrBefore(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

class Scale {
  constructor(axis, low, high) {
    if (low > high) low = high = axis.log ? 1 : 0;
    if (!(high - low > Math.abs(high) * 1e-14)) {
      const margin = axis.log ? high / 2 : Math.max(Math.abs(high) / 10, 1);
      high += margin;
      if (low !== 0) low -= margin;
    }
    Object.assign(this, { axis, low, high, from: 0, to: 1 });
  }

  // The pixels at which the two ends lie.
  span(from, to) {
    return Object.assign(this, { from, to });
  }

  place(value) {
    const warp = this.axis.log ? (v) => Math.log(Math.max(v, this.low / 1e6)) : (v) => v;
    const share = (warp(value) - warp(this.low)) / (warp(this.high) - warp(this.low));
    return this.from + share * (this.to - this.from);
  }

  valueAt(pixel) {
    const share = (pixel - this.from) / (this.to - this.from);
    if (this.axis.log) return this.low * (this.high / this.low) ** share;
    return this.low + share * (this.high - this.low);
  }

  has(value) {
    const slack = (this.high - this.low) * 1e-9;
    return value >= this.low - slack && value <= this.high + slack;
  }

  pixelSize(value) {
    const pixel = this.place(value);
    return Math.abs(this.valueAt(pixel + 1) - this.valueAt(pixel));
  }

  // A value as tables have it, with more digits where it takes those to show a step.
  text(value, step = this.axis.log ? Infinity : (this.high - this.low) / 20) {
    const { unit } = this.axis;
    const usual = quantityText(value, unit);
    if (!(step > 0) || (Number.isInteger(value) && !SUFFIXES[unit])) return usual;
    const finer = quantityText(
      value,
      unit,
      unit === "ns" || unit === "bytes" ? Math.max(step, 1) : step,
    );
    return finer.length > usual.length ? finer : usual;
  }

  step(count) {
    const least = (this.high - this.low) / Math.max(count, 2);
    const power = 10 ** Math.floor(Math.log10(least));
    const digit = least / power;
    const step = power * (digit <= 1.2 ? 1 : digit <= 2.5 ? 2 : digit <= 6 ? 5 : 10);
    return ["count", "ns"].includes(this.axis.unit) ? Math.max(step, 1) : step;
  }

  // Each is a value and its label.
  ticks(count, roundEnds) {
    const ticks = [];
    const unit = this.axis.unit;
    if (this.axis.log && this.high >= this.low * 10) {
      const decades = Math.log10(this.high) - Math.log10(this.low);
      const stride = Math.ceil(decades / Math.max(count, 4));
      const first = (stride > 1 ? Math.ceil : Math.floor)(Math.log10(this.low));
      for (let p = first; p <= Math.log10(this.high); p += stride) {
        for (const digit of decades * 3 <= count * 2 ? [1, 2, 5] : [1]) {
          const value = digit * 10 ** p;
          ticks.push([value, quantityText(value, unit, value)]);
        }
      }
    } else {
      const step = this.step(count);
      const first = Math.floor(this.low / step + 1e-9);
      if (roundEnds && !this.axis.log) {
        this.low = first * step;
        this.high = Math.ceil(this.high / step - 1e-9) * step;
      }
      const size = Math.max(Math.abs(this.low), Math.abs(this.high));
      for (let i = first; i < first + 2 * count + 6 && ticks.length < 64; i++) {
        ticks.push([i * step, quantityText(i * step, unit, step, size)]);
      }
    }
    return ticks.filter(([value]) => this.has(value));
  }
}
