// The rule that a key changes only what the person can see and has aimed at. These listeners
// run before all others, and a key that they take reaches no control and no shortcut.

import { $$, form, isShown, isTextBox, say, unsay } from "./dom.js";
import { isInView, scrollDistance } from "./sight.js";

// A tab can open in the middle of typing that was meant for another window.
const GUARD_MILLISECONDS = 1500;
const PAUSE_MILLISECONDS = 1000;
const STRAY = "Typing ignored: it may be meant for another window. Pause or click to go on.";
const OUT_OF_VIEW = "Nothing changed: that control is out of view.";

let guardedUntil = performance.now() + GUARD_MILLISECONDS;
let isMidSentence = false;
let wasClicked = false; // the pointer was used since the last key
let resting = null; // a control that has the focus only because of a click, a digit or the page
let lastSpace = null;

/** Give a control the focus without handing it the scroll keys. */
export function rest(control) {
  control.focus({ preventScroll: true });
  resting = control;
}

function take(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function scrollPage(event) {
  take(event);
  scrollBy(0, scrollDistance(event));
}

const isGuarded = () => performance.now() < guardedUntil;

function holdUntilPause() {
  guardedUntil = Math.max(guardedUntil, performance.now() + PAUSE_MILLISECONDS);
}

/** Count a key, and every key after it up to a pause, for nothing. */
export function ignoreTyping(event) {
  take(event);
  holdUntilPause();
  isMidSentence = true;
  say(STRAY, "warn stray");
}

function isForTheBrowser(event) {
  if (/^(Shift|Control|Alt|AltGraph|Meta|CapsLock|F\d+)$/.test(event.key)) return true;
  const isChord = (event.ctrlKey && !event.altKey) || event.metaKey;
  return isChord && !["Enter", "Backspace", "Delete"].includes(event.key);
}

function guard(event) {
  if (isForTheBrowser(event)) {
    // Coming back to paste a code is deliberate, and the text is in view. Sending it must wait.
    if (event.key === "v") holdUntilPause();
  } else if (!scrollDistance(event) || (event.key === " " && isMidSentence)) {
    ignoreTyping(event);
  } else {
    if (event.key === " " || isMidSentence) holdUntilPause();
    scrollPage(event);
  }
}

function protectBox(event, box) {
  const isUnused = box === resting && !["Home", "End"].includes(event.key);
  if (scrollDistance(event) && (isUnused || !isInView(box))) scrollPage(event);
  else if (!isForTheBrowser(event)) resting = null;
}

function protectControl(event, control) {
  const isSeen = isInView(control);
  const isAimedAt = isSeen && control !== resting;
  if (scrollDistance(event)) {
    if (!isAimedAt || /^(Page|Home|End)/.test(event.key)) scrollPage(event);
    return;
  }
  if (isAimedAt || isForTheBrowser(event) || event.key === "Tab") return;
  if (event.key === "Enter") {
    if (isSeen || event.ctrlKey || event.metaKey) return;
    take(event);
    say(OUT_OF_VIEW, "warn");
  } else if (control.matches("select") || event.key.startsWith("Arrow")) {
    take(event); // letters change a menu, and Left and Right a choice
  }
}

function onKey(event) {
  if (event.key === " ") lastSpace = event;
  if (wasClicked) resting = isTextBox(event.target) ? null : event.target;
  wasClicked = false;
  if (isGuarded()) return guard(event);
  isMidSentence = false;
  unsay("stray");
  if (event.key === "Tab") resting = null;
  const control = event.target.closest?.("input, select, textarea, button, summary, .lines");
  if (!control || event.isComposing) return;
  if (isTextBox(control)) protectBox(event, control);
  else protectControl(event, control);
}

addEventListener("keydown", onKey, true);

// Space presses a button or ticks a box when it is released.
addEventListener("keyup", (event) => event.key === " " && lastSpace?.defaultPrevented && take(event), true);

// An input method's text cannot be refused, so it is taken out again.
addEventListener("compositionstart", ({ target: box }) => {
  if (!isGuarded()) return;
  const before = box.value;
  const undo = () => {
    box.value = before;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  box.addEventListener("compositionend", undo, { once: true });
});

for (const type of ["focus", "visibilitychange"]) {
  addEventListener(type, () => (guardedUntil = performance.now() + GUARD_MILLISECONDS));
}

for (const type of ["pointerdown", "pointerup"]) {
  addEventListener(type, () => {
    guardedUntil = 0;
    wasClicked = true;
    unsay("stray");
  });
}

/** Offer the first control, if it is a text box that is in view. A choice is never offered. */
export function offerFirstBox() {
  const first = $$(".field [name]:enabled", form).find(isShown);
  if (first && isTextBox(first) && isInView(first)) rest(first);
}
