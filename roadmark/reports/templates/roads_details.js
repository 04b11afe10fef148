// The chosen entry, and the reader's corrections.
const edits = new Map();
let isSaved = true;

function drawDetails() {
  const panel = byId("details"), entry = chosen;
  panel.hidden = !entry;
  if (!entry) return;
  const { values } = entry, span = [...new Set([entry.from, entry.to])].map(metres => textOf("start_m", metres)).join(" to ");
  const facts = Object.entries({ ...values, cost: entry.cost ?? null })
    .filter(([column, value]) => value !== null && !/^(picture|name|label|id|rank|pattern|colour|(start|end|chainage)_m|.*_mi)$/.test(column));
  const button = (text, onclick) => element("button", { onclick }, text);
  panel.replaceChildren(
    element("h3", {}, `${entry.rank ? `No. ${entry.rank}: ` : ""}${entry.kind}, ${span} ${unit}: ${entry.grade}`),
    element("div", { className: "bar" },
      button("Show in list", () => focusRow(entry.dueIn ?? entry.list)),
      button("Show on map", () => (markOnMap(entry, true), byId("map").scrollIntoView({ block: "start" }))),
      button("Close", closeDetails)),
    ...(values.picture ? [pictureOf(values.picture, `${entry.kind} from above`)] : []),
    element("div", { className: "bar" }, ...(entry.kind == "readings" || !startOf(entry) ? [] : controlsFor(entry))),
    element("dl", {}, ...facts.map(([column, value]) =>
      element("div", {}, element("dt", {}, titleOf(column)), element("dd", {}, textOf(column, value))))));
}

function closeDetails() {
  if (chosen && byId("details").contains(document.activeElement)) focusRow(chosen.dueIn ?? chosen.list);
  const focused = document.activeElement.closest("section")?.id;
  choose(null);
  byId(focused)?.querySelector("tbody tr")?.focus({ preventScroll: true });
}

function controlsFor(entry) {
  const edit = edits.get(entry) ?? {}, same = names => Object.fromEntries(names.map(name => [name, name]));
  const change = (field, value) => {
    if (value) edit[field] = value; else delete edit[field];
    if (Object.keys(edit).length) edits.set(entry, edit); else edits.delete(entry);
    isSaved = false;
    drawLists();
    document.querySelectorAll(".save").forEach(labelSaveButton);
  };
  const choice = (title, field, options, was) => element("label", {}, `${title} `, element("select",
    { name: field, onchange: ({ target }) => change(field, target.value == was ? "" : target.value) },
    ...Object.entries(options).map(([value, text]) => element("option", { value, selected: value == (edit[field] ?? was) }, text))));
  const grade = entry.values.condition ?? (entry.values.reason ? "bad" : "");
  return [
    entry.isMarking
      ? choice("Class", "label", { ...data.classes, [entry.values.label]: entry.kind }, entry.values.label)
      : choice("Pattern", "pattern", same(["solid", "dashed", "double"]), entry.values.pattern),
    choice("Grade", "condition", { ...(grade ? {} : { "": "unknown" }), ...same(["sound", "worn", "bad"]) }, grade),
    element("label", {}, element("input", { type: "checkbox", checked: edit.rejected, onchange: ({ target }) => change("rejected", target.checked) }), " Not there"),
    saveButton(),
  ];
}

// With those that this page already has applied, so that one file holds all.
function corrections() {
  const own = [...edits].map(([{ isMarking, shape, values }, edit]) => ({
    of: isMarking ? "marking" : "line", side: values.side, time: values.time,
    ...(isMarking ? { place: shape, was: values.label } : { start: shape[0][0], end: shape.at(-1).at(-1), length_m: values.length_m }),
    ...edit,
  }));
  return { ...data.saved, corrections: [...data.saved.corrections, ...own] };
}

function labelSaveButton(button) {
  return Object.assign(button, { textContent: `Save ${edits.size} correction${edits.size == 1 ? "" : "s"}`, hidden: !edits.size });
}

function saveButton() {
  const title = `Put ${data.savedAs} beside this page, or name it with --corrections, and run the command again`;
  return labelSaveButton(element("button", { type: "button", className: "save", title, onclick: () => {
    const file = new Blob([JSON.stringify(corrections(), null, 1)], { type: "application/json" });
    element("a", { href: URL.createObjectURL(file), download: data.savedAs }).click();
    isSaved = true;
  } }));
}
