// Shortcuts, and the guard that keeps a stray key from sending anything.

import { $, $$, form, isShown, isTyping, say } from "./dom.js";

// A tab can open in the middle of typing that was meant for another window.
const GUARD_MILLISECONDS = 1500;
const primary = $("button.primary");
const isRisky = "risky" in form.dataset;
let focusedAt = performance.now();
let heldBack = false;

for (const type of ["focus", "visibilitychange"]) {
  addEventListener(type, () => (focusedAt = performance.now()));
}

/** Safari ends a composition before its Enter arrives, and marks that Enter only with 229. */
const isComposing = (event) => event.isComposing || event.keyCode === 229;

export const isSettled = () => performance.now() - focusedAt >= GUARD_MILLISECONDS;

export const isBareKey = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey || isComposing(event) || isTyping(event.target));

function maySend(event) {
  if (!isSettled()) say("Not sent: this tab has only just got the focus. Press again.");
  return isSettled() && !event.repeat && !isComposing(event);
}

function onEnter(event) {
  const { target } = event;
  const isShortcut = event.ctrlKey || event.metaKey;
  const isPlain = !isShortcut && !event.shiftKey && !event.altKey;
  const isOneLine = target.matches(".box > input:not([list])");
  if (isShortcut || target.matches("input:not([type=file])")) event.preventDefault();
  if ((isShortcut || (isPlain && isOneLine && !isRisky)) && maySend(event)) {
    form.requestSubmit(primary);
  }
}

const digitGroup = () => $$("fieldset.cards:enabled", form).find(isShown);

function pick(event) {
  const group = event.target.closest("fieldset.cards, fieldset.inline") ?? digitGroup();
  const option = group && $$(":scope > .options > .option > input", group)[event.key - 1];
  if (!option || !isShown(option) || event.repeat) return;
  event.preventDefault();
  option.focus();
  option.click();
}

document.addEventListener("keydown", (event) => {
  const isEnter = event.key === "Enter";
  const onButton = event.target.matches("button[name=status]");
  if (onButton && (isEnter || event.key === " ") && !event.ctrlKey && !event.metaKey) {
    heldBack = !maySend(event) || (isEnter && isRisky);
    if (heldBack) event.preventDefault();
    if (isEnter && isRisky) say("At this risk level, press Space or click.");
  } else if (isEnter && !isComposing(event)) {
    onEnter(event);
  } else if (/^[1-9]$/.test(event.key) && isBareKey(event)) {
    pick(event);
  }
});

// Space presses a button when it is released.
document.addEventListener("keyup", (event) => {
  if (event.target.matches("button[name=status]") && (heldBack || !isSettled())) {
    event.preventDefault();
  }
});

if (/Mac|iPhone|iPad/.test(navigator.platform)) $("[data-modifier]").textContent = "⌘";
const numbered = digitGroup() ? $$(":scope > .options > .option", digitGroup()).slice(0, 9) : [];
numbered.forEach((option, index) => (option.dataset.key = index + 1));
$("[data-if=digits]").hidden = numbered.length < 2;
$("[data-if=digits] kbd + kbd").textContent = numbered.length;
