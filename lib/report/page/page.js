// Brings the page to life. Without this, tables are whole and charts are still pictures.

const FOLDED_ROWS = 12;

// What was not measured comes last in both directions.
function sortRows(table, heading) {
  const isText = heading.classList.contains("t");
  const order = heading.getAttribute("aria-sort");
  const ascending = order ? order === "descending" : isText;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const collator = new Intl.Collator("en", { numeric: true });
  const sign = ascending ? 1 : -1;
  const compare = (a, b) => {
    if (isText) return sign * collator.compare(a.textContent, b.textContent);
    const [x, y] = [Number(a.dataset.v), Number(b.dataset.v)];
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * ((x > y) - (x < y));
  };
  const body = table.tBodies[0];
  const column = heading.cellIndex;
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

function setUpTable(box) {
  const table = box.querySelector("table");
  for (const heading of table.tHead.rows[0].cells) heading.onclick = () => sortRows(table, heading);

  const count = table.tBodies[0].rows.length;
  if (count <= FOLDED_ROWS + 3) return;
  const button = element(box, "button", { class: "more" });
  table.parentNode.after(button);
  button.onclick = () => {
    const folded = table.classList.toggle("folded");
    button.textContent = folded ? `Show all ${count} rows` : "Show fewer";
  };
  button.onclick();
}

// Charts of one section that share an x axis zoom together.
function setUpCharts(section) {
  const groups = new Map();
  for (const figure of section.querySelectorAll("figure")) {
    const chart = figure.matches(".timeline") ? new Timeline(figure) : new Chart(figure);
    if (!chart.zoomable) continue;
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

// A drawing that had to shrink to fit gets its own size on a click, around the place clicked.
function setUpDrawing(box) {
  const svg = box.querySelector("svg");
  if (!svg || svg.width.baseVal.value <= box.clientWidth) return;
  box.classList.add("shrunk");
  box.onclick = (event) => {
    const before = svg.getBoundingClientRect();
    box.classList.toggle("zoomed");
    const scale = svg.getBoundingClientRect().width / before.width;
    box.scrollLeft = (event.clientX - before.left) * scale - box.clientWidth / 2;
    box.scrollTop = (event.clientY - before.top) * scale - box.clientHeight / 2;
    box.scrollIntoView({ block: "nearest" });
  };
}

for (const sentence of document.querySelectorAll(".finding, .note"))
  sentence.textContent = sentence.textContent
    .replaceAll(" -> ", " \u2192 ")
    .replace(/(\d) ([num]?S)\b/g, "$1\u00a0$2");
document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll(".drawing").forEach(setUpDrawing);
pairDistributions();
document.querySelectorAll("section").forEach(setUpCharts);
