// Brings the page to life. Without this, tables are whole and charts are still pictures.

// Charts of one section that share an x axis zoom together.
function setUpCharts(section) {
  const groups = new Map();
  for (const figure of section.querySelectorAll("figure")) {
    const chart = figure.matches(".timeline") ? new Timeline(figure) : new PointChart(figure);
    if (figure.matches(".rows")) continue;
    const key = JSON.stringify(chart.plot.x);
    if (!groups.has(key)) groups.set(key, []);
    chart.linked = groups.get(key);
    chart.linked.push(chart);
    if (chart.linked[0].plot.extent) chart.draw();
  }
}

// Two neighbouring charts of one distribution stand side by side.
function pairDistributions() {
  const marks = (figure) => JSON.parse(figure.querySelector("script").textContent).series[0]?.mark;
  for (const second of document.querySelectorAll("figure + figure")) {
    const first = second.previousElementSibling;
    if (!first?.matches("figure") || marks(first) !== "histogram" || marks(second) !== "step")
      continue;
    const pair = element(first.parentNode, "div", { class: "pair" });
    first.before(pair);
    pair.append(first, second);
  }
}

// A drawing that had to shrink to fit gets its own size on a click, around the place clicked, or on
// a key. The arrows then scroll it.
function setUpDrawing(box) {
  const svg = box.querySelector("svg");
  if (!svg) return;
  const measure = () => {
    const shrunk = box.classList.toggle("shrunk", svg.width.baseVal.value > box.clientWidth);
    if (shrunk) Object.assign(box, { tabIndex: 0, title: "Click, or press Enter, to zoom" });
    else for (const name of ["tabindex", "title"]) box.removeAttribute(name);
  };
  new ResizeObserver(measure).observe(box);
  box.onclick = (event) => {
    if (!box.matches(".shrunk, .zoomed")) return;
    const before = svg.getBoundingClientRect();
    box.classList.toggle("zoomed");
    const scale = svg.getBoundingClientRect().width / before.width;
    box.scrollLeft = (event.clientX - before.left) * scale - box.clientWidth / 2;
    box.scrollTop = (event.clientY - before.top) * scale - box.clientHeight / 2;
    box.scrollIntoView({ block: "nearest" });
  };
  box.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (ctrlKey || metaKey) return;
    if (key === "Enter") box.classList.toggle("zoomed");
    else if (key in ZOOM_KEYS) box.classList.toggle("zoomed", ZOOM_KEYS[key] < 1);
  };
}

for (const sentence of document.querySelectorAll(".finding, .note"))
  sentence.textContent = sentence.textContent
    .replaceAll(" -> ", " \u2192 ")
    .replace(/(\d) ([nµm]?s|[num]?S)\b/g, "$1\u00a0$2");
document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll(".drawing").forEach(setUpDrawing);
pairDistributions();
document.querySelectorAll("section").forEach(setUpCharts);
