// A flame graph with search and zoom. Frames are placed in percent, so any width suits them. Names
// only ever become text nodes.

const FLAME_ROW = 18;
const FLAME_LEAST_PIXELS = 0.5;
const FLAME_TEXT_PIXELS = 24;

class Flame {
  constructor(box) {
    this.data = JSON.parse(box.querySelector(".flame-data").textContent);
    this.frames = this.readFrames();
    this.root = this.zoom = this.frames[0];
    this.current = null;
    this.matches = [];

    const legend = box.querySelector(".flame-legend");
    legend.hidden = false;
    legend.before(this.makeTools(box));
    this.stage = element(box, "div", { class: "flame-stage" });
    box.querySelector(".still").replaceWith(this.stage);
    const label = `Flame graph: ${box.querySelector("h3").textContent}. ${this.hint.textContent}`;
    const attributes = { class: "flame-view", tabindex: 0, role: "application" };
    this.view = element(this.stage, "div", { ...attributes, "aria-label": label });
    this.sheet = element(this.view, "div", { class: "flame-frames", "aria-hidden": true });
    this.tip = element(this.stage, "div", { class: "tip", role: "status", hidden: "" });
    this.listen();
    this.draw();
    new ResizeObserver(() => {
      if (this.stage.clientWidth !== this.width) requestAnimationFrame(() => this.draw());
    }).observe(this.stage);
  }

  // Each row follows its caller's. Callees start at the left end of their caller.
  readFrames() {
    const path = [];
    const functions = this.data.functions.map(([name, library, ink]) => ({ name, library, ink }));
    return this.data.frames.map(([depth, id, totalA, selfA, totalB, selfB, share, changeInk]) => {
      const caller = path[depth - 1];
      const before = caller?.callees.at(-1);
      const frame = (path[depth] = {
        ...{ depth, caller, changeInk, code: functions[id], callees: [] },
        total: [totalA, totalB],
        self: [selfA, selfB],
        left: before ? before.left + before.width : (caller?.left ?? 0),
        width: this.data.sides > 1 ? share : totalA,
      });
      caller?.callees.push(frame);
      return frame;
    });
  }

  makeTools(box) {
    const tools = element(box, "div", { class: "flame-tools" });
    const label = "Search functions and libraries";
    this.input = element(tools, "input", { type: "search", placeholder: "Search", "aria-label": label });
    this.matched = element(tools, "output");
    this.hint = element(tools, "span", { class: "hint" }, "Click or Enter zooms, arrows move, Esc resets");
    this.reset = element(tools, "button", { class: "reset", hidden: "" }, "Reset zoom");
    return tools;
  }

  listen() {
    this.input.oninput = () => this.search();
    this.input.onkeydown = (event) => {
      if (event.key === "Enter") this.goToNextMatch();
      else if (event.key === "Escape") this.clear();
    };
    this.reset.onclick = () => {
      this.view.focus({ preventScroll: true });
      this.zoomTo(this.root);
    };
    this.view.onpointermove = (event) => {
      if (event.movementX !== 0 || event.movementY !== 0 || !this.current)
        this.select(event.target.frame, event.clientX);
    };
    this.view.onpointerleave = (event) => event.pointerType !== "touch" && this.select(null);
    this.view.onclick = (event) => event.target.frame && this.zoomTo(event.target.frame);
    this.view.onfocus = () => this.view.matches(":focus-visible") && this.moveTo(this.current ?? this.zoom);
    this.view.onblur = this.input.onblur = (event) => event.relatedTarget !== this.view && this.select(null);
    this.view.onscroll = () => this.current && this.placeTip();
    this.view.onkeydown = (event) => {
      if (!event.altKey && !event.ctrlKey && !event.metaKey && this.press(event.key))
        event.preventDefault();
    };
  }

  // Returns whether the key is one of ours.
  press(key) {
    const at = this.current ?? this.zoom;
    const row = this.drawn.filter((frame) => frame.depth === at.depth);
    const widest = (frames) => frames.reduce((a, b) => (b.width > a.width ? b : a), frames[0]);
    const actions = {
      ArrowUp: () => this.moveTo(at.caller ?? at),
      ArrowDown: () => this.moveTo(widest(at.callees) ?? at),
      ArrowLeft: () => this.moveTo(row[row.indexOf(at) - 1] ?? at),
      ArrowRight: () => this.moveTo(row[row.indexOf(at) + 1] ?? at),
      Home: () => this.moveTo(row[0]),
      End: () => this.moveTo(row.at(-1)),
      Enter: () => this.zoomTo(at),
      "+": () => this.zoomTo(at),
      "=": () => this.zoomTo(at),
      "-": () => this.zoomTo(this.zoom.caller ?? this.root),
      0: () => this.zoomTo(this.root),
      Escape: () => this.clear(),
      "/": () => this.input.focus(),
    };
    actions[key]?.();
    return key in actions;
  }

  draw() {
    this.width = this.stage.clientWidth;
    for (const frame of this.drawn ?? []) frame.node = null;
    this.drawn = [];
    this.sheet.replaceChildren();
    for (let frame = this.zoom.caller; frame; frame = frame.caller)
      this.drawFrame(frame, 0, 1).classList.add("caller");
    const visit = (frame) => {
      const share = frame.width / this.zoom.width || 0;
      if (frame !== this.zoom && share * this.width < FLAME_LEAST_PIXELS) return;
      this.drawFrame(frame, (frame.left - this.zoom.left) / this.zoom.width || 0, share);
      frame.callees.forEach(visit);
    };
    visit(this.zoom);
    const depth = this.drawn.reduce((most, frame) => Math.max(most, frame.depth), 0);
    this.sheet.style.height = `${(depth + 1) * FLAME_ROW}px`;
    this.reset.hidden = this.zoom === this.root;
    this.hint.hidden = !this.reset.hidden;
    this.select(this.current?.node ? this.current : null);
  }

  drawFrame(frame, left, share) {
    const { inks, sides } = this.data;
    const roomy = share * this.width >= FLAME_TEXT_PIXELS;
    const only = sides > 1 && frame.total.includes(0) ? ` (only ${frame.total[0] ? "A" : "B"})` : "";
    const node = element(this.sheet, "div", {}, roomy ? frame.code.name + only : "");
    node.classList.toggle("thin", share * this.width < 3);
    node.classList.toggle("match", !!frame.code.matches);
    Object.assign(node.style, {
      top: `${frame.depth * FLAME_ROW}px`,
      left: `${100 * left}%`,
      width: `${100 * share}%`,
      backgroundColor: inks[frame.code.ink],
    });
    const change = sides > 1 && frame.depth >= this.zoom.depth ? this.changeShare(frame) : 0;
    if (change) {
      const stop = `${100 * change}%`;
      node.style.backgroundImage = `linear-gradient(to left, ${inks[frame.changeInk]} ${stop}, transparent ${stop})`;
    }
    this.drawn.push(Object.assign(frame, { node }));
    return Object.assign(node, { frame });
  }

  // Of the frame's width.
  changeShare(frame) {
    return Math.abs(frame.self[1] - frame.self[0]) / (frame.width * this.data.whole);
  }

  zoomTo(frame) {
    this.zoom = frame;
    this.draw();
    this.moveTo(frame);
  }

  // A frame that is too narrow to be drawn, or outside the zoom, gets a zoom that shows it.
  moveTo(frame) {
    if (!frame.node) {
      let zoom = frame;
      while (zoom.caller && (frame.width / zoom.caller.width) * this.width >= 4) zoom = zoom.caller;
      this.zoom = zoom;
      this.draw();
    }
    frame.node.scrollIntoView({ block: "nearest" });
    this.select(frame);
  }

  clear() {
    this.input.value = "";
    this.zoom = this.root;
    this.search();
    if (document.activeElement === this.view) this.moveTo(this.current ?? this.root);
  }

  // A stack counts once, however many of its frames match.
  search() {
    const sought = this.input.value.trim().toLowerCase();
    const has = (text) => !!sought && text.toLowerCase().includes(sought);
    const sum = [0, 0];
    this.matches = [];
    for (const frame of this.frames.slice(1)) {
      frame.code.matches = has(frame.code.name) || has(frame.code.library);
      frame.inMatch = frame.code.matches || frame.caller.inMatch;
      if (!frame.code.matches || frame.caller.inMatch) continue;
      this.matches.push(frame);
      sum.forEach((_, side) => (sum[side] += frame.total[side]));
    }
    this.matches.sort((a, b) => b.width - a.width);
    const sides = this.data.sides > 1 ? [" of A", " of B"] : [""];
    const shares = sides.map((name, side) => this.withShare(sum[side], side, name));
    const [some, none] = this.data.leftOut
      ? ["Matched at least", "No match in the frames that are kept"]
      : ["Matched", "No match"];
    const found = this.matches.length ? `${some} ${shares.join(", ")}` : none;
    this.matched.textContent = sought ? found : "";
    this.sheet.classList.toggle("searching", !!sought);
    this.draw();
  }

  // The widest first. The search keeps the focus, and Tab takes it to the match.
  goToNextMatch() {
    const next = (this.matches.indexOf(this.current) + 1) % this.matches.length;
    if (this.matches.length) this.moveTo(this.matches[next]);
  }

  amount(value) {
    if (this.data.unit !== "ns" || !value) return `${Math.round(value * 10) / 10}`;
    return quantityText(value, "ns", 10 ** Math.floor(Math.log10(value) - 2));
  }

  withShare(value, side, name = "") {
    const percent = (100 * value) / this.root.total[side] || 0;
    return `${this.amount(value)} (${percent.toFixed(percent && percent < 0.1 ? 3 : 1)}%${name})`;
  }

  figures([a, b]) {
    if (this.data.sides === 1) return this.withShare(a, 0);
    const sign = b > a ? "+" : b < a ? "\u2212" : "";
    return `${this.amount(a)} \u2192 ${this.amount(b)} (${sign}${this.amount(Math.abs(b - a))})`;
  }

  select(frame, pointerX) {
    this.sheet.querySelector(".current")?.classList.remove("current");
    this.current = frame;
    this.pointerX = pointerX;
    this.tip.hidden = !frame;
    if (!frame) return;
    frame.node.classList.add("current");
    this.tip.replaceChildren();
    element(element(this.tip, "p"), "b", {}, frame.code.name);
    const { name, library } = frame.code;
    const where = [library, `[${library}]`].includes(name) ? "code without names" : `in ${library}`;
    if (library) element(this.tip, "p", {}, where);
    for (const what of ["total", "self"])
      element(element(this.tip, "div", {}, what), "b", {}, this.figures(frame[what]));
    if (this.data.sides > 1 && frame.self[0] !== frame.self[1])
      element(this.tip, "p", {}, `Its own code: ${this.data.meanings[frame.changeInk]}`);
    this.placeTip();
  }

  // Under the frame, unless the window ends there.
  placeTip() {
    const stage = this.stage.getBoundingClientRect();
    const frame = this.current.node.getBoundingClientRect();
    const { style } = this.tip;
    style.left = "0";
    const [width, height] = [this.tip.offsetWidth, this.tip.offsetHeight];
    const x = (this.pointerX ?? frame.left) - stage.left + 12;
    style.left = `${clamp(x, 0, stage.width - width - 1)}px`;
    const fits = frame.bottom + 6 + height <= innerHeight;
    style.top = `${(fits ? frame.bottom + 6 : frame.top - 6 - height) - stage.top}px`;
  }
}

document.querySelectorAll(".flame").forEach((box) => new Flame(box));
