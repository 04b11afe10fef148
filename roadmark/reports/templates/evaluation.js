const cards = [...document.querySelectorAll("#errors figure")], viewer = document.querySelector("dialog");
const [picked, kind] = ["#class", "#kind"].map(id => document.querySelector(id));
let open = null;

const shown = () => cards.filter(card => !card.hidden);

function filter() {
  for (const card of cards) {
    const fits = (!picked.value || card.dataset.classes.split(" ").includes(picked.value))
      && (!kind.value || card.dataset.kind === kind.value);
    card.hidden = !fits;
  }
  document.querySelector("#count").textContent = `${shown().length} shown`;
}

function show(card) {
  open = card;
  const near = card.querySelector("svg").cloneNode(true), whole = near.cloneNode(true), list = shown();
  whole.setAttribute("viewBox", `0 0 ${card.dataset.size}`);
  viewer.querySelector(".views").replaceChildren(whole, near);
  viewer.querySelector("p").textContent = `${list.indexOf(card) + 1} of ${list.length}. ${card.lastElementChild.innerText}`;
  if (!viewer.open) viewer.showModal();
}

function step(by) {
  const list = shown();
  show(list[(list.indexOf(open) + by + list.length) % list.length]);
}

for (const card of cards) card.querySelector("button").onclick = () => show(card);
for (const button of viewer.querySelectorAll("[data-step]")) button.onclick = () => step(+button.dataset.step);
viewer.onkeydown = event => ({ ArrowLeft: () => step(-1), ArrowRight: () => step(1) })[event.key]?.();
for (const link of document.querySelectorAll("[data-pick]")) link.onclick = () => {
  picked.value = link.dataset.pick;
  filter();
};
const switches = [...document.querySelectorAll(".outlines")];
for (const box of switches) box.onchange = () => {
  for (const other of switches) other.checked = box.checked;
  document.body.style.setProperty("--outlines", box.checked ? "visible" : "hidden");
};
picked.onchange = kind.onchange = filter;
addEventListener("pageshow", filter);  // a browser puts the choices back after Back
filter();
