// Wear and readings along one road. They have a chart each, since one says little about the other.
const SERIES_COLOURS = { left: "#5e3c99", right: "#118a5b", line: "#1d2430", markings: "#5a6472" };
const BREAK_UP_TO_NEXT = 2;  // uPlot's NULL_EXPAND
let charts = [], chartedRoad;

// A step for each entry, with a break after it.
function stepsOf(own, valueOf) {
  const steps = new Map();
  for (const entry of own) steps.set(Math.max(entry.from, entry.to) - .02, valueOf(entry)).set(Math.max(entry.from, entry.to) - .01, null);
  for (const entry of own) steps.set(Math.min(entry.from, entry.to), valueOf(entry));
  return seriesOf(steps);
}

function seriesOf(byMetres) {
  const sorted = [...byMetres].sort((a, b) => a[0] - b[0]);
  return [sorted.map(([metres]) => metres / metresInUnit), sorted.map(([, value]) => value)];
}

function addChart(title, own, tables, series, options) {
  const plot = new uPlot({
    title, width: byId("charts").clientWidth, height: 165, legend: { live: false }, cursor: { y: false, drag: { dist: 4 }, points: { show: false } },
    axes: [{ size: 28, values: (_, marks) => marks.map(mark => `${mark} ${unit}`), space: 70 }, { size: 48, space: 22 }],
    series: [{}, ...series.map(each => ({ width: 2, points: { show: false }, ...each }))],
    scales: { x: { time: false }, y: { range: options.range } }, bands: options.bands ?? [],
    hooks: { draw: [drawChosen] },
  }, uPlot.join(tables, tables.map(() => [0, BREAK_UP_TO_NEXT])), byId("charts"));
  let pressedAt;
  plot.over.addEventListener("pointerdown", event => pressedAt = event.clientX);
  plot.over.addEventListener("pointerup", event => {
    if (Math.abs(event.clientX - pressedAt) > 3) return;  // a drag zooms
    const box = plot.over.getBoundingClientRect(), x = event.clientX - box.left, y = event.clientY - box.top;
    const apart = entry => {
      const [a, b] = [entry.from, entry.to].map(metres => plot.valToPos(metres / metresInUnit, "x") - x);
      return Math.hypot(a * b < 0 ? 0 : 4 * Math.min(Math.abs(a), Math.abs(b)), plot.valToPos(options.valueOf(entry) ?? 0, "y") - y);
    };
    choose(jobAround(own.reduce((best, entry) => apart(entry) < apart(best) ? entry : best)), "chart");
  });
  charts.push(plot);
}

// The stretch to repaint that a segment or a piece of line is part of, or else itself.
function jobAround(part) {
  const middle = (part.from + part.to) / 2;
  return lists.repaint?.entries.find(job => !part.isMarking && job.grade == part.grade && job.values.side == part.values.side &&
    (job.from - middle) * (job.to - middle) < 0) ?? part;
}

function drawChosen(plot) {
  if (!chosen || chosen.road != chartedRoad) return;
  const { left, top, width, height } = plot.bbox;
  const [from, to] = [chosen.from, chosen.to].map(metres => Math.max(left, Math.min(left + width, plot.valToPos(metres / metresInUnit, "x", true))));
  plot.ctx.fillStyle = `${CHOSEN}50`;
  plot.ctx.fillRect(Math.min(from, to) - 2, top, Math.abs(to - from) + 4, height);
}

// Passes in other lanes give a side several lines at one place, which take a series each.
function bySide(own) {
  const series = [], low = entry => Math.min(entry.from, entry.to), high = entry => Math.max(entry.from, entry.to);
  for (const entry of [...own].sort((a, b) => low(a) - low(b))) {
    const side = entry.values.side ?? "line";
    const free = series.find(([name, each]) => name == side && high(each.at(-1)) <= low(entry));
    if (free) free[1].push(entry); else series.push([side, [entry], series.some(([name]) => name == side)]);
  }
  return series;
}

function drawCharts(shown) {
  charts.splice(0).forEach(plot => plot.destroy());
  chartedRoad = (chosen ?? shown[0])?.road;
  const here = shown.filter(entry => entry.road == chartedRoad), of = list => here.filter(entry => entry.list == list);
  const wearOf = entry => entry.values.wear === null || entry.grade == "gone" ? null : 100 * entry.values.wear;
  const lines = bySide(of("lines")), markings = of("markings"), segments = bySide(of("segments"));
  if (lines.length || markings.length) addChart(
    `Visible wear in %${chartedRoad && `, along ${chartedRoad}`}: worn from 20, bad from 60`, [...of("lines"), ...markings],
    [...lines.map(([, own]) => stepsOf(own, wearOf)), seriesOf(markings.map(entry => [entry.from + .003, wearOf(entry)]))],
    [...lines.map(([side, , isFurther]) => ({ label: `${side} line`, stroke: SERIES_COLOURS[side], class: isFurther ? "unlisted" : null })),
      { label: "markings", stroke: SERIES_COLOURS.markings, paths: () => null, points: { show: true, size: 6 } }],
    { range: [0, 104], valueOf: wearOf });
  if (segments.length) drawReadings(segments, of("segments"));
}

function drawReadings(sides, all) {
  const { column, title, minimum, uncertaintyScale } = data.readings, tables = [], series = [], bands = [];
  const within = way => ({ values }) => values[column] === null ? null : values[column] + way * uncertaintyScale * values.uncertainty;
  for (const [side, own] of sides) {
    bands.push({ series: [series.length + 2, series.length + 3], fill: `${SERIES_COLOURS[side]}28` });
    tables.push(...[0, 1, -1].map(way => stepsOf(own, within(way))));
    series.push({ label: side, stroke: SERIES_COLOURS[side] }, ...[1, -1].map(() => ({ stroke: "#0000", class: "unlisted" })));
  }
  if (minimum) {
    tables.push(seriesOf(all.flatMap(entry => [[entry.from, minimum], [entry.to, minimum]]).filter((_, n, each) => n % 50 == 0 || n == each.length - 1)));
    series.push({ label: "minimum", stroke: data.colours.fail, dash: [6, 4], width: 1.5, spanGaps: true });
  }
  const range = (_, low, high) => [0, 1.1 * (high ?? 1)];
  addChart(`${title}, with its uncertainty at 95%`, all, tables, series, { range, bands, valueOf: within(0) });
}
