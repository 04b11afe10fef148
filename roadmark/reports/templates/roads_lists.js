// The lists: a page at a time on screen, and whole on paper.
const PAGE = 25;

function drawList(name) {
  const list = lists[name], section = byId(`list-${name}`);
  if (!section) return;
  const columns = list.columnsInUse ??= list.shown.filter(column => list.rows.some(row => row[column] !== null));
  list.passing = [...list.entries.keys()].filter(n => passes(list.entries[n]));
  const count = list.passing.length, first = isPrinting ? 0 : PAGE * Math.min(list.page ?? 0, Math.floor(Math.max(0, count - 1) / PAGE));
  const rows = list.passing.slice(first, isPrinting ? count : first + PAGE).map(n => rowOf(list, n, columns));
  const titles = [...columns.map(titleOf), ...(isPrinting ? ["Latitude, longitude"] : [])];
  const turn = (text, step, disabled) => element("button", { disabled, onclick: () => {
    list.page = first / PAGE + step;
    drawList(name);
    section.querySelector("tbody tr").focus();
  } }, text);
  section.replaceChildren(
    element("table", { hidden: !count }, element("thead", {}, element("tr", {}, ...titles.map(title => element("th", {}, title)))),
      rows.reduce((body, row) => (body.append(row), body), element("tbody"))),
    element("div", { className: "bar" },
      count > rows.length ? `${first + 1} to ${first + rows.length} of ${count}` : `${count} in all`,
      count < list.entries.length ? `; the filter hides ${list.entries.length - count}` : "",
      ...(count > rows.length ? [turn("Previous", -1, !first), turn("Next", 1, first + PAGE >= count)] : [])));
  if (rows.length) (rows.find(row => row.ariaCurrent) ?? rows[0]).tabIndex = 0;
}

function drawTotals() {
  const jobs = lists.work?.rows.filter((_, n) => passes(lists.work.entries[n])) ?? [];
  const sum = (own, column, digits) => own.every(job => job[column] === null) ? "" :
    own.reduce((total, job) => total + job[column], 0).toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const row = (kind, own) => element("tr", {}, ...[kind, own.length, sum(own, "length_m", 0), sum(own, "area_m2", 1), sum(own, "cost", 2)]
    .map(text => element("td", {}, text)));
  const kinds = [...new Set(jobs.map(job => job.kind))].sort();
  byId("totals")?.tBodies[0].replaceChildren(...kinds.map(kind => row(kind, jobs.filter(job => job.kind == kind))), row("all", jobs));
}

function rowOf(list, n, columns) {
  const entry = list.entries[n], values = list.rows[n], edit = edits.get(entry) ?? {};
  const corrected = { condition: edit.condition, pattern: edit.pattern, name: data.classes[edit.label] };
  const cells = columns.map(column => {
    const cell = element("td");
    cell.dataset.title = titleOf(column);
    if (column == "picture") {
      if (values.picture) cell.append(pictureOf(values.picture, entry.kind));
    } else {
      const text = corrected[column] ? `${corrected[column]} (corrected)` : textOf(column, values[column]);
      if (column == "condition" || column == "result") cell.append(swatchOf(edit.condition ?? entry.grade));
      if (text) cell.append(text);
    }
    return cell;
  });
  const [longitude, latitude] = startOf(entry) ?? [];
  if (isPrinting) cells.push(element("td", {}, latitude === undefined ? "" : `${latitude.toFixed(6)}, ${longitude.toFixed(6)}`));
  return element("tr", {
    tabIndex: -1, className: edit.rejected ? "rejected" : "", ariaCurrent: entry == chosen ? "true" : null,
    onclick: () => goToRow(list, n),
    onkeydown: event => {
      const next = list.passing[list.passing.indexOf(n) + { ArrowDown: 1, ArrowUp: -1, Enter: 0, " ": 0 }[event.key]];
      if (next === undefined) return;
      event.preventDefault();
      goToRow(list, next);
      if (event.key == "Enter") byId("details").focus();
    },
  }, ...cells);
}

function goToRow(list, n) {
  choose(list.entries[n], "list");
  focusRow(Object.keys(lists).find(name => lists[name] == list));
}

function focusRow(name) {
  const row = byId(`list-${name}`).querySelector("[aria-current]");
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

// Each list turns to the page with the chosen entry.
function drawLists() {
  for (const [name, list] of Object.entries(lists)) {
    const at = chosen ? list.entries.filter(passes).indexOf(chosen) : -1;
    if (at >= 0) list.page = Math.floor(at / PAGE);
    drawList(name);
  }
}
