// The lists' rows as entries, and how their values read. Users' text enters the page only through text nodes.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [unit, metresInUnit] = data.unit;
const CHOSEN = "#00c2b8";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function entryOf(list, columns, row, shape, index) {
  const values = {};
  columns.forEach((name, column) => values[name] = row[column]);
  const from = values.start_m ?? values.chainage_m, isMarking = "label" in values;
  return {
    key: `${list}-${index}`, list, values, shape, isMarking, from, to: values.end_m ?? from,
    kind: isMarking ? values.name : values.pattern ? `${values.pattern} ${values.colour} line` : "readings",
    grade: values.change == "gone" ? "gone" : values.result ?? values.condition ??
      (values.reason ? (values.pattern ? "bad" : "fail") : "unknown"),
    road: values.road_id ?? values.survey ?? "",
  };
}

const lists = Object.fromEntries(Object.entries(data.lists).map(([name, list]) =>
  [name, { ...list, entries: list.rows.map((row, n) => entryOf(name, list.columns, row, list.shapes[n], n)) }]));

// A row of work for something that another list has too is that same entry, with its rank and cost.
for (const list of Object.values(lists)) {
  list.rows = list.entries.map((entry, n) => {
    const { table, id, rank, cost } = entry.values;
    const twin = list.isDue && id ? lists[table ?? "markings"].entries[id - 1] : entry;
    if (list.isDue) list.entries[n] = Object.assign(twin, { rank, cost, dueIn: entry.list });
    return entry.values;
  });
}
const entries = new Map(Object.values(lists).flatMap(list => list.entries.map(entry => [entry.key, entry])));

const TITLES = {
  rank: "No.", start_m: `From ${unit}`, end_m: `To ${unit}`, chainage_m: `At ${unit}`, length_m: "Metres", area_m2: "m²",
  name: "Kind", n: "Readings", mean_ratio: "Ratio", sd_ratio: "Deviation", mean_rl: "RL", road_id: "Road", clip_s: "At second",
};

function titleOf(column) {
  const words = column.replace(/_m$/, " (m)").replaceAll("_", " ");
  return TITLES[column] ?? words[0].toUpperCase() + words.slice(1);
}

function textOf(column, value) {
  if (value === null || value === undefined) return column == "condition" ? "unknown" : "";
  if (typeof value != "number") return column == "time" ? `${String(value).slice(0, 19).replace("T", " ")} UTC` : String(value);
  if (/^(start|end|chainage)_m$/.test(column)) return (value / metresInUnit).toFixed(3);
  if (/wear$|share$/.test(column)) return `${Math.round(100 * value)}%`;
  return /itude$/.test(column) ? value.toFixed(6) : column == "cost" ? value.toFixed(2) : String(value);
}

function pictureOf(name, alt) {
  const inline = data.pictures[name];
  return element("img", { src: inline ? `data:image/jpeg;base64,${inline}` : name, alt });
}

const swatchOf = grade => element("span", { className: "swatch", style: `background: ${data.colours[grade]}` });
const startOf = entry => entry.isMarking ? entry.shape : entry.shape[0]?.[0];
