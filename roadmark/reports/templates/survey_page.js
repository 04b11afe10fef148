// Everything from the survey goes in through textContent, so that no name can become markup.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent), [unit, metresInUnit] = data.unit;
const place = metres => (metres / metresInUnit).toFixed(3);
const map = new RouteMap(byId("map"), data, item => item && select(item));
const ROWS_AT_ONCE = 25;

function describe(item) {
  if (!item.lines) {
    return `${item.name} at ${place(item.chainage_m)} ${unit}, ${item.side}: ${item.latitude}, ${item.longitude} ± ${item.accuracy_m} m`;
  }
  return [
    `${place(item.start_m)} to ${place(item.end_m)} ${unit}: ${item.result ?? "fail"}`,
    item.side && `${item.side} line`,
    item.direction && `heading ${item.direction}`,
    item.mean_ratio !== null && `ratio ${item.mean_ratio}`,
    item.mean_rl !== null && `RL ${item.mean_rl}`,
    `${item.n} readings` + (item.frames === undefined ? "" : ` from ${item.frames} frames`),
  ].filter(Boolean).join(" · ");
}

function select(item, travel = false) {
  map.selected = item;
  byId("details").textContent = describe(item);
  if (!travel) return map.draw();
  map.fit([item]);
  byId("map").scrollIntoView({ block: "center" });
}

// A table that grows on request. `columns` maps each title to a function that gives a cell's text or element.
function showTable(section, items, columns) {
  const table = document.createElement("table"), titles = table.createTHead().insertRow(), body = table.createTBody();
  const more = document.createElement("button");
  for (const title of Object.keys(columns)) titles.appendChild(document.createElement("th")).textContent = title;
  more.onclick = () => {
    for (const item of items.slice(body.rows.length, body.rows.length + Math.max(ROWS_AT_ONCE, body.rows.length))) {
      const row = Object.assign(body.insertRow(), { tabIndex: 0, onclick: () => select(item, true) });
      row.onkeydown = event => { if (event.key === "Enter") row.click(); };
      for (const cell of Object.values(columns)) row.insertCell().append(cell(item) ?? "–");
    }
    more.textContent = `Show more (${items.length - body.rows.length} left)`;
    more.hidden = body.rows.length === items.length;
  };
  section.replaceChildren(table, more);
  more.onclick();
}

function drawChart(canvas) {
  const context = freshContext(canvas), { segments, charted, minimum } = data;
  const sides = [...new Set(segments.map(segment => segment.side))];
  const left = 48, right = canvas.clientWidth - 14, height = (canvas.clientHeight - 26) / sides.length;
  const first = segments[0].start_m, last = segments.at(-1).end_m;
  const most = 1.2 * segments.reduce((best, segment) => Math.max(best, segment[charted]), minimum ?? 0) || 1;
  const x = metres => left + (metres - first) / (last - first || 1) * (right - left);
  const box = (colour, ...rectangle) => { context.fillStyle = colour; context.fillRect(...rectangle); };
  const write = (text, textAlign, ...point) => Object.assign(context, { fillStyle: "#5a6474", textAlign }).fillText(text, ...point);
  const step = roundStep(Math.abs(last - first) / metresInUnit / 4 || 1) * metresInUnit;
  for (let metres = Math.ceil(Math.min(first, last) / step) * step; metres <= Math.max(first, last); metres += step) {
    box("#e3e7ed", x(metres), 0, 1, canvas.clientHeight - 24);
    write(`${+place(metres)} ${unit}`, x(metres) > right - 20 ? "right" : "center", x(metres), canvas.clientHeight - 8);
  }
  sides.forEach((side, row) => {
    const y = value => (row + 1) * height - 10 - Math.min(1, Math.max(0, value / most)) * (height - 20);
    for (let value = 0; value < most; value += roundStep(most / 2.5)) {
      box("#e3e7ed", left, y(value), right - left, 1);
      write(+value.toPrecision(3), "right", left - 6, y(value) + 4);
    }
    const own = segments.filter(segment => segment.side === side).sort((a, b) => (a.result === "fail") - (b.result === "fail"));
    for (const segment of own) {
      const colour = data.colours[segment.result], value = segment[charted], margin = segment.uncertainty * data.uncertaintyScale;
      const start = x(segment.start_m), width = Math.max(1, x(segment.end_m) - start);
      box(colour, start, y(0) + 3, width, 5);
      if (value === null) continue;
      box(colour + "38", start, y(value + margin), width, y(value - margin) - y(value + margin));
      box(colour, start, y(value) - 1.5, width, 3);
    }
    if (minimum !== null) for (let dash = left; dash < right; dash += 10) box("#1d2430", dash, y(minimum), 5, 1);
    if (side) write(`${side} line`, "left", left + 6, row * height + 16);
  });
  canvas.onclick = event => {
    const side = sides[Math.min(sides.length - 1, Math.floor(event.offsetY / height))];
    const hit = segments.find(segment => segment.side === side && x(segment.end_m) >= event.offsetX);
    if (hit) select(hit, true);
  };
}

function showMarkings() {
  const kind = byId("kind").value;
  showTable(byId("markings"), data.markings.filter(marking => !kind || marking.name === kind), {
    Picture: marking => Object.assign(new Image(), { src: data.pictures[marking.id - 1], alt: marking.name }),
    Marking: marking => marking.name,
    [`Chainage, ${unit}`]: marking => place(marking.chainage_m),
    Side: marking => marking.side,
    Heading: marking => marking.direction,
    Confidence: marking => marking.confidence.toFixed(2),
    Position: marking => `${marking.latitude.toFixed(5)}, ${marking.longitude.toFixed(5)}`,
    Accuracy: marking => `± ${Math.round(marking.accuracy_m)} m`,
  });
}

byId("zoom-in").onclick = () => map.zoom(2);
byId("zoom-out").onclick = () => map.zoom(0.5);
byId("whole-route").onclick = () => map.fit(data.segments);
byId("base-map").onclick = event => {
  event.target.hidden = true;
  byId("credit").textContent = "Base map © OpenStreetMap contributors";
  map.showTiles();
};
if (byId("chart")) drawChart(byId("chart"));
onresize = () => { map.draw(); if (byId("chart")) drawChart(byId("chart")); };
if (byId("repaint")) {
  showTable(byId("repaint"), data.repaint, {
    Rank: stretch => stretch.rank,
    [`From, ${unit}`]: stretch => place(stretch.start_m),
    [`To, ${unit}`]: stretch => place(stretch.end_m),
    Length: stretch => unit === "km" ? `${Math.round(stretch.length_m)} m` : `${place(stretch.length_m)} mi`,
    Line: stretch => stretch.side,
    Heading: stretch => stretch.direction,
    "Mean ratio": stretch => stretch.mean_ratio,
    "Mean RL": stretch => stretch.mean_rl,
    Readings: stretch => stretch.n,
    "Starts at": stretch => `${stretch.start_latitude.toFixed(5)}, ${stretch.start_longitude.toFixed(5)}`,
  });
}
if (byId("kind")) {
  const counts = new Map();
  for (const { name } of data.markings) counts.set(name, (counts.get(name) ?? 0) + 1);
  byId("kind").append(new Option("All kinds", ""), ...[...counts].map(([name, count]) => new Option(`${name} (${count})`, name)));
  byId("kind").onchange = showMarkings;
  showMarkings();
}
document.body.dataset.ready = Math.round(performance.now());
