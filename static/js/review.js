// Deciding item by item: the tally, the keys, and "Approve the rest".

import { openByShortcut } from "./aim.js";
import { $, $$, changed, form, isShown, onClick, onEntry, say } from "./dom.js";
import { enteredNames } from "./entries.js";
import { isComposing, onBareKey } from "./keys.js";
import { bandHeight, isInView, visibleHeight } from "./sight.js";

const items = $$(".verdict:has(> .options > .option)");
const ACTIONS = { a: "approve", e: "modify", r: "reject", s: "skip" };
const WORDS = { approve: "approved", modify: "modified", reject: "rejected", skip: "skipped" };
let current = null;

const radio = (item, action) => $(`:scope > .options > .${action} > input`, item);
const chosen = (item) => $(":scope > .options :checked", item);
const followUp = (item) => $$(":scope > [class^=under-] textarea", item).find(isShown);

/** Return an item's verdict as it will be sent: an edit that is approved arrives as an edit. */
function verdictOf(item) {
  const action = Object.keys(WORDS).find((candidate) => radio(item, candidate).checked);
  return action === "approve" && item.matches(".edited") ? "modify" : action;
}

const hasWords = (item) => enteredNames().some((name) => name.startsWith(`${item.id}-`) && !name.endsWith("-content")) || item.matches(".edited");

function approveTheRest() {
  const undecided = items.filter((item) => !chosen(item));
  const left = undecided.filter(hasWords);
  for (const item of undecided.filter((item) => !left.includes(item))) {
    radio(item, "approve").checked = true;
    changed(radio(item, "approve"));
  }
  if (left.length) say(`Left undecided, since you wrote on ${left.length === 1 ? "it" : "them"}: ${left.map((item) => $(".label", item).textContent).join(", ")}`, "warn");
}

function tally() {
  const counts = Object.entries(WORDS).map(([action, word]) => [
    items.filter((item) => verdictOf(item) === action).length,
    word,
  ]);
  const undecided = items.filter((item) => !chosen(item)).length;
  $("#tally").textContent = [...counts, [undecided, "undecided (sent as skipped, with any comments)"]]
    .filter(([count]) => count)
    .map((part) => part.join(" "))
    .join(" · ");
  $("#approve-rest").disabled = !undecided;
}

/** An item is being read if its buttons show, or if it fills a good part of the window. */
const isBeingRead = (item) => isInView(radio(item, "approve")) || visibleHeight(item) > bandHeight() / 3;

function mark(item) {
  current?.classList.remove("in-hand");
  current = item;
  current?.classList.add("in-hand");
}

/** Return the item that the keys act on: the one last used while it is in view, else the first. */
function itemInView() {
  if (!current || !isBeingRead(current)) mark(items.find(isBeingRead));
  return current;
}

function goTo(item) {
  if (!item) return;
  item.focus({ preventScroll: true });
  item.scrollIntoView();
  mark(item);
}

function move(step) {
  const from = itemInView();
  const isAbove = (item) => item.getBoundingClientRect().top < 0;
  if (from) goTo(items[items.indexOf(from) + step]);
  else goTo(step > 0 ? items.find((item) => !isAbove(item)) : items.findLast(isAbove));
}

function decide(action) {
  const item = itemInView();
  if (!item) return say("Nothing decided: no item is in view.", "warn");
  const wanted = radio(item, action);
  if (!wanted.checked && enteredNames().includes(followUp(item)?.name)) {
    return say(`Nothing changed: you have written on this item. Click ${wanted.labels[0].textContent} to switch.`, "warn");
  }
  wanted.click();
  if (action === "modify" || action === "reject") openByShortcut(followUp(item));
  else move(1);
}

if (items.length) {
  tally();
  onEntry((control) => control.matches("[type=radio], .editor") && tally());
  for (const type of ["focusin", "pointerdown"]) {
    form.addEventListener(type, ({ target }) => mark(target.closest(".verdict") ?? current));
  }
  addEventListener("scroll", itemInView, { passive: true });
  requestAnimationFrame(itemInView);

  onClick("#approve-rest", approveTheRest);
  onBareKey("j", () => move(1));
  onBareKey("k", () => move(-1));
  for (const [key, action] of Object.entries(ACTIONS)) {
    onBareKey(key, (event) => event.repeat || decide(action));
  }
  form.addEventListener("keydown", (event) => {
    const isLeaving = event.key === "Escape" && !event.defaultPrevented && !isComposing(event);
    if (isLeaving) event.target.closest(".verdict")?.focus({ preventScroll: true });
  });
}
