// Tables sort, fold, and give up their least useful columns where there is no room.

const FOLDED_ROWS = 12;
const LONG_NAME_CHARACTERS = 14;

// A cell's unit and value, or null. Text such as "(t) +1.5% to +3%" counts as its first number.
function sortKey(cell) {
  if (cell.matches(".none")) return null;
  if (cell.matches(".t")) return { unit: "", text: cell.textContent };
  if (cell.dataset.v) return { unit: "", value: Number(cell.dataset.v) };
  return readQuantity(cell.textContent);
}

// What was not measured comes last in both directions, and after it the row that sums the rest.
function sortRows(rows, column, sign) {
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => {
    const key = sortKey(row.cells[column]);
    return { row, key, tier: row.matches(".rest") ? 2 : key ? 0 : 1 };
  });
  const compare = ({ key: a }, { key: b }) => {
    if ("text" in a) return sign * collator.compare(a.text, b.text);
    return collator.compare(a.unit, b.unit) || sign * ((a.value > b.value) - (a.value < b.value));
  };
  return keyed
    .sort((a, b) => a.tier - b.tier || (a.tier ? 0 : compare(a, b)))
    .map(({ row }) => row);
}

// A third click brings back the order that the table came in.
function makeSortable(table) {
  const rows = [...table.tBodies[0].rows];
  const headings = [...table.tHead.rows[0].cells];
  for (const heading of headings) {
    const orders = heading.matches(".t")
      ? ["ascending", "descending"]
      : ["descending", "ascending"];
    heading.onclick = () => {
      const order = orders[orders.indexOf(heading.getAttribute("aria-sort")) + 1];
      for (const other of headings) other.removeAttribute("aria-sort");
      if (order) heading.setAttribute("aria-sort", order);
      const sign = order === "ascending" ? 1 : -1;
      table.tBodies[0].append(...(order ? sortRows(rows, heading.cellIndex, sign) : rows));
    };
  }
}

// A long name breaks between the words that it is made of, where it can.
function letWrap(cell) {
  const words = cell.textContent.split(/(?<=[_/:])(?!:)|(?<=[a-z])(?=[A-Z])/);
  cell.replaceChildren(...words.flatMap((word) => [word, document.createElement("wbr")]));
  cell.classList.add("long");
}

// Names wrap first. Then each column, from the most useful on, stays if there is room for it; for the
// first, the rest is squeezed further. Returns the headings of those that went.
function fitColumns(table, keepsAll) {
  const scroller = table.parentNode;
  const overflows = () => scroller.scrollWidth > scroller.clientWidth;
  const cellsOf = (heading) => [...table.rows].map((row) => row.cells[heading.cellIndex]);
  table.classList.remove("tight", "tighter");
  for (const cell of table.querySelectorAll(".spare")) cell.classList.remove("spare");
  if (!overflows()) return [];

  table.classList.add("tight");
  for (const cell of table.querySelectorAll("td.t:not(.long)"))
    if (cell.textContent.length > LONG_NAME_CHARACTERS) letWrap(cell);
  if (keepsAll) return [];
  const ranked = [...table.querySelectorAll("th[data-rank]")];
  const ranks = [...new Set(ranked.map((heading) => +heading.dataset.rank))].sort((a, b) => a - b);
  const hide = (rank, on) => {
    const cells = ranked.filter((heading) => +heading.dataset.rank === rank).flatMap(cellsOf);
    for (const cell of cells) cell.classList.toggle("spare", on);
  };
  for (const rank of ranks.slice(1)) hide(rank, true);
  table.classList.toggle("tighter", overflows());
  for (const rank of ranks) {
    hide(rank, false);
    hide(rank, overflows());
  }
  return [...table.querySelectorAll("th.spare")].map((heading) => heading.textContent);
}

function setUpTable(box) {
  const table = box.querySelector("table");
  const count = table.tBodies[0].rows.length;
  const actions = element(box, "div", { class: "actions" });
  const rows = element(actions, "button", { class: "more" });
  const columns = element(actions, "button", { class: "more columns" });
  table.parentNode.after(actions);
  makeSortable(table);

  let [folded, keepsAll, width] = [count > FOLDED_ROWS + 3, false, null];
  rows.hidden = !folded;
  const update = () => {
    table.classList.toggle("folded", folded);
    rows.textContent = folded ? `Show all ${count} rows` : "Show fewer rows";
    const left = fitColumns(table, keepsAll);
    columns.hidden = !keepsAll && !left.length;
    columns.textContent = keepsAll ? "Show fewer columns" : `Show also: ${left.join(", ")}`;
    width = box.clientWidth;
  };
  rows.onclick = () => update((folded = !folded));
  columns.onclick = () => update((keepsAll = !keepsAll));
  update();
  new ResizeObserver(() => box.clientWidth !== width && requestAnimationFrame(update)).observe(box);
}
