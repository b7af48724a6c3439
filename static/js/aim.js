// The rule that a key changes only what the person can see and has aimed at. These listeners
// run before all others, and a key that they take reaches no control and no shortcut.
// A key in a text box is never taken: the caret is there only because the person put it there.

import {
  $,
  $$,
  form,
  isApple,
  isInView,
  isShown,
  isTextBox,
  say,
  scrollDistance,
  unsay,
} from "./dom.js";

// A tab can gain the focus in the middle of typing that was meant for another window.
const SETTLING_MILLISECONDS = 1500;
const SHORTCUTS_OFF =
  "Shortcuts are off, since that typing may be meant for another window. Click or press Tab.";
const JUST_APPEARED =
  "Nothing changed: this request has only just appeared. Read it, and press again.";
const OUT_OF_VIEW = "Nothing changed: that control is out of view.";
const CONTROLS = "input, select, textarea, button, summary, .lines";

let settledAt = performance.now() + SETTLING_MILLISECONDS;
let areShortcutsOff = false;
let hasAimed = false; // by a click or Tab, on this load
let hasEntered = false;
let hasShortcutOpenedBox = false; // with no click or Tab since
let hasJustTabbed = false;
let wasClicked = false; // the pointer was used since the last key
/** @type {Element} */
let resting = null; // a control that has the focus only because of a click or a digit
/** @type {KeyboardEvent} */
let lastSpace = null;

/** Whether the person has done anything since this load. A restored draft is not their doing. */
export const hasActed = () => hasAimed || hasEntered;

/** Whether a shortcut has led into a box, as the first letter of a stray sentence can. */
export const mayBeASentence = () => hasShortcutOpenedBox;

/**
 * Whether the person moved to this control with the keys.
 * @param {Element} control
 */
export const wasTabbedTo = (control) => !wasClicked && control !== resting;

/**
 * Give a control the focus without handing it the scroll keys.
 * @param {HTMLElement} control
 */
export function rest(control) {
  control.focus({ preventScroll: true });
  resting = control;
}

/** @param {Control} box */
export function openByShortcut(box) {
  box.focus();
  hasShortcutOpenedBox = true;
}

/** @param {Event} event */
function take(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Count a key for nothing, and every shortcut after it, until a click or Tab.
 * @param {KeyboardEvent} event
 */
export function turnShortcutsOff(event) {
  take(event);
  areShortcutsOff = true;
  say(SHORTCUTS_OFF, "warn stray");
}

function aim() {
  hasAimed = true;
  settledAt = 0;
  areShortcutsOff = false;
  hasShortcutOpenedBox = false;
  unsay("stray");
}

/**
 * The style sheet holds a new page's buttons, so that this works before any script has loaded.
 * @param {HTMLElement} node
 */
const isHeld = (node) => node !== null && getComputedStyle(node).pointerEvents === "none";

/** @param {KeyboardEvent} event */
function scrollPage(event) {
  take(event);
  scrollBy(0, scrollDistance(event));
}

/** @param {KeyboardEvent} event */
function isForTheBrowser(event) {
  if (/^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Escape|F\d+)$/.test(event.key)) return true;
  if (event.key === "Enter") return false;
  // Option+Tab is Safari's own way to reach every control. Elsewhere, Alt+Tab changes the window.
  if (event.key === "Tab" && event.altKey && isApple) return false;
  // Ctrl and Alt together are how Windows sends AltGr.
  return event.metaKey || event.ctrlKey !== event.altKey;
}

/** @param {KeyboardEvent} event */
function onTab(event) {
  const isFirst = !hasAimed && !event.shiftKey && document.activeElement === document.body;
  aim();
  resting = null;
  hasJustTabbed = Boolean(event.eventPhase);
  const controls = $$(
    ".field [name]:enabled:not([data-aside]), .only .subject .lines",
    form,
  ).filter((control) => isShown(control) && !control.closest("details:not([open])"));
  if (!isFirst || !controls.length || !event.eventPhase) return; // an early Tab has moved already
  event.preventDefault();
  const chosen = controls.find(({ name, checked }) => checked && name === controls[0].name);
  (chosen ?? controls[0]).focus();
}

/** @param {KeyboardEvent} event @param {HTMLElement} control */
function protectControl(event, control) {
  const isSeen = isInView(control);
  const isAimedAt = isSeen && control !== resting;
  if (isHeld(control) && control.matches("button") && [" ", "Enter"].includes(event.key)) {
    take(event);
    say(JUST_APPEARED, "warn stray");
  } else if (scrollDistance(event)) {
    if (!isAimedAt || /^(Page|Home|End)/.test(event.key)) scrollPage(event);
  } else if (event.key === "Enter") {
    if (isSeen || event.ctrlKey || event.metaKey) return;
    take(event);
    say(OUT_OF_VIEW, "warn");
  } else if (!isAimedAt && (control.matches("select") || event.key.startsWith("Arrow"))) {
    take(event); // letters change a menu, and Left and Right a choice
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  finishTab(event);
  if (key === " ") lastSpace = event;
  if (wasClicked) resting = target;
  wasClicked = false;
  if (isForTheBrowser(event)) return;
  if (key === "Tab") return onTab(event);
  if (isTextBox(target)) return;
  const cameBeforeScripts = !event.eventPhase; // so no shortcut or check has seen it
  if (areShortcutsOff || cameBeforeScripts || performance.now() < settledAt) {
    return scrollDistance(event) ? scrollPage(event) : turnShortcutsOff(event);
  }
  const control = target.closest?.(CONTROLS);
  if (control) protectControl(event, control);
}

/**
 * Space presses a button or ticks a box when it is released.
 * @param {KeyboardEvent} event
 */
function onKeyUp(event) {
  finishTab(event);
  if (event.key === " " && lastSpace?.defaultPrevented) take(event);
}

/** @param {UIEvent} event */
function onPress({ target }) {
  wasClicked = true;
  // A press that reaches no control of a page that has just appeared was meant for the one before.
  if (target.closest?.(`${CONTROLS}, label`) || !isHeld($("button[name=status]"))) aim();
  else if (target.closest?.(".action-bar") || isHeld(form)) say(JUST_APPEARED, "warn stray");
}

/**
 * Put the caret after a draft, where browsers would put it first, or select all of the text.
 * @param {UIEvent} event
 */
function goOnFromTheEnd({ target: box }) {
  if (!isTextBox(box) || wasClicked || !form.dataset.drafted.split(" ").includes(box.name)) return;
  box.setSelectionRange(box.value.length, box.value.length);
}

/**
 * WebKit places the caret after `focusin`, so it is placed again before the next key can act.
 * @param {KeyboardEvent} event
 */
function finishTab(event) {
  if (hasJustTabbed) goOnFromTheEnd(event);
  hasJustTabbed = false;
}

for (const event of window.early.events) {
  if (event instanceof KeyboardEvent) onKey(event);
  else onPress(event);
}
addEventListener("keydown", onKey, true);
addEventListener("keyup", onKeyUp, true);
addEventListener("pointerdown", onPress, true);
form.addEventListener("input", () => (hasEntered = true), true);
form.addEventListener("focusin", goOnFromTheEnd);

for (const type of ["focus", "visibilitychange"]) {
  addEventListener(type, () => (settledAt = performance.now() + SETTLING_MILLISECONDS));
}
// A space or an Enter for another window must not find a button waiting.
addEventListener("blur", () => {
  if (document.activeElement.matches("button[name=status]")) {
    $(".actions").focus({ preventScroll: true });
  }
});
// A tab that closes uncovers the next one, which is then held as a new page is.
addEventListener("visibilitychange", () => {
  document.body.classList.toggle("unseen", document.hidden && !hasActed());
});
