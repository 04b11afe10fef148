// What is filtered and chosen. The address holds both, so Back, a reload and a link bring them back.
const FILTERS = {
  kind: entry => entry.kind, condition: entry => entry.grade, change: entry => entry.values.change, road: entry => entry.values.road_id,
};
let filters = {}, shown = [], chosen = null, isPrinting = false;

const passes = entry => Object.entries(filters).every(([name, value]) => FILTERS[name](entry) == value);

function remember() {
  history.replaceState(null, "", `#${new URLSearchParams({ ...filters, ...(chosen && { entry: chosen.key }) })}`);
}

function choose(entry, from) {
  chosen = entry;
  remember();
  markOnMap(entry, from != "map");
  if (entry && entry.road != chartedRoad) drawCharts(shown); else charts.forEach(plot => plot.redraw(false));
  drawLists();
  drawDetails();
  const isBesideMap = getComputedStyle(byId("views")).position == "sticky";
  if (entry && from != "list" && isBesideMap) focusRow(entry.dueIn ?? entry.list);
}

function filter() {
  const said = Object.entries(filters).map(([name, value]) => `${name} is ${value}`).join(" and ");
  Object.assign(byId("filtered"), { hidden: !said, textContent: `The map, the charts, the lists and their totals show only entries whose ${said}.` });
  for (const select of byId("filters").querySelectorAll("select")) select.value = filters[select.name] ?? "";
  shown = [...entries.values()].filter(passes);
  drawMap(shown);
  drawTotals();
  chosen = chosen && passes(chosen) ? chosen : null;
  drawCharts(shown);
  choose(chosen, "list");
}

function restore() {
  const { entry, ...rest } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  filters = Object.fromEntries(Object.entries(rest).filter(([name]) => Object.hasOwn(FILTERS, name)));
  chosen = entries.get(entry) ?? null;
  filter();
}

function startFilters() {
  for (const [name, valueOf] of Object.entries(FILTERS)) {
    const values = [...new Set([...entries.values()].map(valueOf))].filter(Boolean).sort();
    const onchange = ({ target }) => {
      if (target.value) filters[name] = target.value; else delete filters[name];
      filter();
    };
    if (values.length > 1) byId("filters").append(element("label", {}, `${titleOf(name)} `, element("select", { name, onchange },
      element("option", { value: "" }, "all"), ...values.map(value => element("option", { value }, value)))));
  }
  byId("filters").append(saveButton());
}

function startKey() {
  const grades = new Set([...entries.values()].map(entry => entry.grade));
  const keyed = Object.keys(data.colours).filter(grade => grades.has(grade)).map(grade => element("span", {}, swatchOf(grade), grade));
  byId("key").append(...keyed, element("span", {}, `${lists.markings ? "Dots are markings. " : ""}${lists.repaint_markings?.entries.length ? "Theirs are the square numbers. " : ""}North is up.`));
}

function layOutFor(paper) {
  document.body.classList.toggle("printing", isPrinting = paper);
  showAllOnMap();
  drawCharts(shown);
  drawLists();
  charts.forEach(plot => plot.batch(() => plot.redraw(false)));  // at once, and not after the page has gone to the printer
}

startFilters();
startKey();
startMap();
restore();
addEventListener("hashchange", restore);
addEventListener("keydown", event => event.key == "Escape" && closeDetails());
addEventListener("beforeprint", () => layOutFor(true));
addEventListener("afterprint", () => layOutFor(false));
addEventListener("beforeunload", event => edits.size && !isSaved && event.preventDefault());
addEventListener("resize", () => charts.forEach(plot => plot.setSize({ width: byId("charts").clientWidth, height: plot.height })));
document.body.dataset.ready = Math.round(performance.now());
