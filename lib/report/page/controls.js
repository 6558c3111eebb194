// The mouse and the keyboard on a chart. Both only choose a hit to show, or a stretch to zoom to.

const KEY_HELP =
  "\u2190 \u2192 next point, \u2191 \u2193 next series or row, Page Up, Page Down, Home and End jump, " +
  "+ and \u2212 zoom, 0 resets";
// What each key multiplies the stretch in view by.
const ZOOM_KEYS = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity, Escape: Infinity };

function listenToMouse(chart) {
  const { svg } = chart;
  let start = null;
  const pointer = (event) => {
    const box = svg.getBoundingClientRect();
    return [clamp(event.clientX - box.left, chart.left, chart.right), event.clientY - box.top];
  };
  const hover = (place) => chart.show(chart.find(...place), place);
  svg.onpointerdown = (event) => {
    hover(pointer(event));
    if (event.button) return;
    [start] = pointer(event);
    svg.setPointerCapture(event.pointerId);
  };
  svg.onpointermove = (event) => {
    const [x, y] = pointer(event);
    hover([x, y]);
    if (start === null) return;
    const [width, height] = [Math.abs(x - start), chart.bottom - chart.top];
    element(chart.overlay, "rect", { x: Math.min(x, start), y: chart.top, width, height });
  };
  svg.onpointerup = (event) => {
    const ends = [start, pointer(event)[0]].sort((a, b) => a - b);
    const dragged = start !== null && ends[1] - ends[0] > 5;
    start = null;
    if (dragged) chart.zoomToPixels(...ends);
  };
  svg.onpointerleave = svg.onpointercancel = (event) => {
    start = null;
    const stays = event.pointerType === "touch" || chart.byKeyboard;
    if (event.type === "pointercancel" || !stays) chart.show(null);
  };
  svg.ondblclick = () => chart.zoom && chart.setZoom(null);
  svg.onwheel = (event) => {
    const delta = event.deltaX || event.deltaY;
    const pans = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey) chart.zoomAround(pointer(event)[0], 1.003 ** delta);
    else if (pans && chart.zoom) chart.zoomToPixels(chart.left + delta, chart.right + delta);
    else return;
    event.preventDefault();
  };
}

// The hit that a key leads to from the chart's current one; undefined if the key is not for that.
function hitAfterKey(chart, key) {
  let tracks = chart.tracks().filter((track) => track.length);
  if (!tracks.length) return undefined;
  const isList = chart.rows.length && tracks.every((track) => track.length === 1);
  if (isList) tracks = [tracks.flat()];
  const nearest = (track, at) => leastBy(track, (hit) => Math.abs(hit.at - at));
  const isCurrent = (hit) =>
    hit.series === chart.current?.series && hit.index === chart.current.index;
  const row = tracks.findIndex((track) => track.some(isCurrent));
  const track = tracks[Math.max(row, 0)];
  const index = track.findIndex(isCurrent);
  const step = (by) => track[clamp(index + by, 0, track.length - 1)];
  const cross = (by) =>
    isList ? step(by) : tracks[row + by] ? nearest(tracks[row + by], chart.current.at) : step(0);
  const page = Math.ceil(track.filter((hit) => chart.x.has(hit.at)).length / 10) || 1;
  const move = {
    Tab: () => step(0),
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    ArrowUp: () => cross(-1),
    ArrowDown: () => cross(1),
    PageUp: () => step(-page),
    PageDown: () => step(page),
    Home: () => track[0],
    End: () => track.at(-1),
  }[key];
  if (!move) return undefined;
  if (row >= 0 || key === "Home" || key === "End") return move();
  return tracks.flat().find((hit) => chart.x.has(hit.at)) ?? nearest(track, chart.x.low);
}

function listenToKeys(chart) {
  const { frame } = chart;
  const showCurrent = (hit) => {
    chart.show(hit ?? null);
    if (hit) chart.tip.scrollIntoView({ block: "nearest" });
  };
  const zoom = (factor) => {
    const hit = hitAfterKey(chart, "Tab");
    chart.zoomAround(hit ? chart.x.place(hit.at) : (chart.left + chart.right) / 2, factor);
    showCurrent(hit);
  };
  frame.onfocus = () => frame.matches(":focus-visible") && showCurrent(hitAfterKey(chart, "Tab"));
  frame.onblur = () => chart.show(null);
  frame.onkeydown = (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || event.key === "Tab") return;
    const factor = ZOOM_KEYS[event.key];
    const hit = factor ? undefined : hitAfterKey(chart, event.key);
    if (!factor && !hit) return;
    event.preventDefault();
    if (factor) return zoom(factor);
    if (chart.zoom && !chart.x.has(hit.at)) {
      const [at, half] = [chart.x.place(hit.at), (chart.right - chart.left) / 2];
      chart.zoomToPixels(at - half, at + half);
    }
    showCurrent(hit);
  };
}
