// Uses every table and chart of a page, and returns what a reader saw. It knows the page only by
// what is drawn. Browser.run() gives it $, $$ and drawn.

const PLACES_ON_A_PATH = 5;

const colorOf = (node) => /\bc(\d+)\b/.exec(node?.getAttribute("class"))?.[1];
const ticksOf = (chart) => $$(".xtick", chart).map((tick) => tick.textContent);
const pathsOf = (chart) => $$(":scope > svg > svg > path", chart);

// Each line of the tooltip, as its pieces of text.
function tipOf(chart) {
  const pieces = (line) => (line.children.length ? [...line.children] : [line]);
  return [...$(".tip", chart).children].map((line) => pieces(line).map((node) => node.textContent));
}

// For each column: the rows as they came, and after each of three clicks.
function walkTable(table) {
  const rows = [...table.tBodies[0].rows];
  const order = () => [...table.tBodies[0].rows].map((row) => rows.indexOf(row));
  const columns = $$("th", table).map((heading) => ({
    heading: heading.textContent,
    isText: heading.matches(".t"),
    clicks: [1, 2, 3].map(() => ($("button", heading).click(), [heading.ariaSort, order()])),
  }));
  return { columns, rows: rows.map((row) => [...row.cells].map((cell) => cell.textContent)) };
}

// Points at places along each series, and notes the colours that are drawn there.
function hoverOver(chart) {
  const svg = $("svg", chart);
  const paths = pathsOf(chart);
  const places = paths.flatMap((path) => {
    const step = path.getTotalLength() / PLACES_ON_A_PATH;
    const count = step ? PLACES_ON_A_PATH : 0;
    const along = Array.from({ length: count }, (_, i) => path.getPointAtLength((i + 0.5) * step));
    // The outline of a histogram also runs along the axis, where its bins are empty.
    const axis = path.matches(".histogram") ? path.getPointAtLength(0).y - 0.2 : Infinity;
    return along.filter(({ y }) => y < axis).map((at) => [path, at]);
  });
  for (const path of paths) path.style = "stroke: red; stroke-width: 7; stroke-linecap: round";
  const isAt = (path, at) =>
    path.isPointInStroke(at) || (path.matches(".bar") && path.isPointInFill(at));
  const there = places.map(([, at]) => paths.filter((path) => isAt(path, at)).map(colorOf));
  for (const path of paths) path.style = "";
  const { left, top } = svg.getBoundingClientRect();
  return places.map(([, { x, y }], i) => {
    svg.dispatchEvent(new PointerEvent("pointermove", { clientX: left + x, clientY: top + y }));
    const named = colorOf($(".tip .key", chart));
    return { there: there[i], named, tip: tipOf(chart) };
  });
}

// Goes down through the series or rows, and along the first; then zooms in and out.
function pressKeys(chart, tracks) {
  const press = (key) => {
    chart.dispatchEvent(new KeyboardEvent("keydown", { key, cancelable: true }));
    return tipOf(chart);
  };
  const along = ["Home", "ArrowRight", "End"].map(press);
  press("Home");
  const down = Array.from({ length: tracks }, () => press("ArrowDown"));
  const up = press("ArrowUp");
  const picture = () => ticksOf(chart) + pathsOf(chart).map((path) => path.getAttribute("d"));
  const whole = picture();
  const zoomed = { tip: press("+"), changed: picture() !== whole, ticks: ticksOf(chart) };
  press("0");
  return { along, across: [...down, up], zoomed, isReset: picture() === whole };
}

const charts = $$("figure .chart").map((chart) => {
  const plot = JSON.parse($("script", chart.parentNode).textContent);
  const legend = $$("button.key", chart.parentNode).map((key) => key.textContent);
  const keys = pressKeys(chart, plot.rows.length || plot.series.length);
  const hovers = hoverOver(chart);
  $("svg", chart).dispatchEvent(new PointerEvent("pointerleave"));
  return {
    title: $("h3", chart.parentNode).textContent,
    takesTab: chart.tabIndex === 0,
    legend,
    hovers,
    ...keys,
  };
});
return { charts, tables: $$(".table table").map(walkTable) };
