// Deciding item by item: the tally, the keys, and "Approve the rest".

import { $, $$, changed, form, isShown, onClick } from "./dom.js";
import { isBareKey, isSettled } from "./keys.js";

const items = $$(".verdict");
const ACTIONS = { a: "approve", e: "modify", r: "reject", s: "skip" };
const WORDS = { approve: "approved", modify: "modified", reject: "rejected", skip: "skipped" };
let current = items[0];

const radio = (item, action) => $(`:scope > .options > .${action} > input`, item);
const chosen = (item) => $(":scope > .options :checked", item);

function tally() {
  const counts = Object.entries(WORDS).map(([action, word]) => [
    items.filter((item) => radio(item, action).checked).length,
    word,
  ]);
  const undecided = items.filter((item) => !chosen(item)).length;
  $("#tally").textContent = [...counts, [undecided, "undecided (sent as skipped)"]]
    .filter(([count]) => count)
    .map((part) => part.join(" "))
    .join(" · ");
  $("#approve-rest").disabled = !undecided;
}

function move(step) {
  const item = items[items.indexOf(current) + step];
  if (!item) return;
  (chosen(item) ?? radio(item, "approve")).focus({ preventScroll: true });
  item.scrollIntoView();
}

function decide(action) {
  radio(current, action).click();
  const box = $$(`.under-${action} textarea`, current).find(isShown);
  if (box) box.focus();
  else move(1);
}

if (items.length) {
  tally();
  form.addEventListener("input", ({ target }) => target.type === "radio" && tally());
  for (const type of ["focusin", "pointerdown"]) {
    form.addEventListener(type, ({ target }) => (current = target.closest(".verdict") ?? current));
  }

  onClick("#approve-rest", () => {
    for (const item of items.filter((item) => !chosen(item))) {
      radio(item, "approve").checked = true;
      changed(radio(item, "approve"));
    }
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Escape" && target.matches(".verdict textarea") && !event.isComposing) move(0);
    if (!isBareKey(event) || !isSettled()) return;
    if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
    else if (ACTIONS[key] && !event.repeat) decide(ACTIONS[key]);
    else return;
    event.preventDefault();
  });
}
