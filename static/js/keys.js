// The shortcuts, under the rule that a yes is deliberate.

import { hasActed, mayBeASentence, rest, turnShortcutsOff, wasTabbedTo } from "./aim.js";
import {
  $,
  $$,
  changed,
  form,
  isApple,
  isComposing,
  isInView,
  isShown,
  isTextBox,
  say,
} from "./dom.js";
import { enteredNames } from "./draft.js";

const primary = $("button.primary");
const isRisky = "risky" in form.dataset;
const isYesOrNo = "yesOrNo" in form.dataset;
const hasTwoVerdicts = "twoVerdicts" in form.dataset;
const bareKeys = new Map();

/**
 * Run `handler` for a key that is pressed outside any text box.
 * @param {string} key
 * @param {(event: KeyboardEvent) => void} handler
 */
export const onBareKey = (key, handler) => bareKeys.set(key, handler);

/** Return why no key may press the primary button now, or "" if one may. */
function reasonToAsk() {
  if (hasTwoVerdicts) return "No key chooses the verdict.";
  const names = enteredNames();
  if (!names.length) return "Nothing is entered yet.";
  if (!hasActed()) return "This is a draft from before.";
  if (mayBeASentence()) return "That typing began with a shortcut.";
  const noteDecides = isRisky || (isYesOrNo && (names.length === 1 || $(".subject")));
  return noteDecides && names.includes("message") ? "Your note could go with any button." : "";
}

/** @param {string} reason */
function moveToButtons(reason) {
  $(".actions").focus();
  say(`Not sent. ${reason} Choose a button with Tab and Space, or click one.`, "warn");
}

function sendByKey() {
  const reason = reasonToAsk();
  if (reason) moveToButtons(reason);
  else form.requestSubmit(primary);
}

/** @param {KeyboardEvent} event */
function onButtonKey(event) {
  const isShortcut = event.ctrlKey || event.metaKey;
  if (event.repeat) {
    event.preventDefault();
  } else if (isShortcut) {
    event.preventDefault();
    if (primary.isSameNode(event.target) && !reasonToAsk()) form.requestSubmit(primary);
    else say(`Not sent. For “${event.target.textContent}”, press Space.`, "warn");
  } else if (event.key === "Enter" && isRisky) {
    event.preventDefault();
    say("Not sent. At this risk level, press Space or click.", "warn");
  }
}

/** @param {Control} box */
function enterInOneLine(box) {
  const controls = $$(".field [name]:enabled:not(#message, .skip *)", form).filter(isShown);
  const next = controls[controls.indexOf(box) + 1];
  if (next) (controls.find((other) => other.name === next.name && other.checked) ?? next).focus();
  else if (!isInView(box)) box.scrollIntoView({ block: "nearest" });
  else if (isRisky) moveToButtons("This step is risky.");
  else sendByKey();
}

/** @param {KeyboardEvent} event */
function onEnter(event) {
  const { target } = event;
  const isShortcut = event.ctrlKey || event.metaKey;
  if (target.matches("a")) return;
  if (isShortcut || target.matches("input:not([type=file])")) event.preventDefault();
  if (event.repeat || $("dialog[open]") || event.shiftKey || event.altKey) return;
  if (isShortcut) sendByKey();
  else if (target.matches(".box > input:not([list])")) enterInOneLine(target);
}

/** @param {KeyboardEvent} event */
function onOtherKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || key.length > 1 || key === " ") return;
  if (isTextBox(target) || target.matches("select") || $("dialog[open]")) return;
  // A letter that means nothing here starts a sentence, whose other letters must not act either.
  if (!bareKeys.has(key)) return turnShortcutsOff(event);
  event.preventDefault();
  bareKeys.get(key)(event);
}

document.addEventListener("keydown", (event) => {
  if (isComposing(event) || event.defaultPrevented) return;
  const presses = event.key === "Enter" || event.key === " ";
  if (presses && event.target.matches("button[name=status]")) onButtonKey(event);
  else if (event.key === "Enter") onEnter(event);
  else onOtherKey(event);
});

/** @param {HTMLElement} group */
const optionsOf = (group) => (group ? $$(":scope > .options > .option", group) : []);
const GROUPS = "fieldset.cards, fieldset.inline";
const shownGroups = () => $$("fieldset.cards:enabled", form).filter(isShown);
/** @param {HTMLElement} group */
const takesSeveral = (group) => $(":scope > .options > .option > [type=checkbox]", group) !== null;
/** @param {HTMLElement} group */
const isUnanswered = (group) => $(":scope > .options > .option > :checked", group) === null;

/** Return the question that the digits go to: the one in hand, else the next unanswered one. */
function numberedGroup() {
  const { activeElement } = document;
  const focused = activeElement.closest(GROUPS);
  const isInHand = focused && (takesSeveral(focused) || wasTabbedTo(activeElement));
  if (isInHand && isInView(focused)) return focused;
  const seen = shownGroups().filter(isInView);
  const fallback = seen.includes(focused) ? focused : seen[0];
  return seen.find(isUnanswered) ?? fallback ?? shownGroups()[0];
}

/** @param {KeyboardEvent} event */
function pick(event) {
  const group = numberedGroup();
  const option = optionsOf(group)[Number(event.key) - 1];
  const input = option && $("input:enabled", option);
  if (!input || event.repeat) return;
  if (!isInView(input)) return say(`Nothing chosen: option ${event.key} is out of view.`, "warn");
  rest(input);
  input.click();
  changed(input); // choosing the default is an answer too
  if (takesSeveral(group)) return;
  const groups = shownGroups();
  const next = groups.slice(groups.indexOf(group) + 1).find(isUnanswered);
  next?.scrollIntoView({ block: "nearest" });
}

function showNumbers() {
  const numbered = optionsOf(numberedGroup()).slice(0, 9);
  for (const option of $$(".option[data-key]")) delete option.dataset.key;
  for (const [index, option] of numbered.entries()) option.dataset.key = String(index + 1);
  $("[data-if=digits]").hidden = numbered.length < 2;
  $("[data-if=digits] kbd + kbd").textContent = String(numbered.length);
}

for (const digit of "123456789") onBareKey(digit, pick);

function showShortcutEffect() {
  const movesOnly = (isYesOrNo || isRisky || hasTwoVerdicts) && reasonToAsk();
  $("#shortcut-effect").textContent = movesOnly ? "go to the buttons" : primary.textContent;
}

form.addEventListener("input", showShortcutEffect);
showShortcutEffect();
if (isApple) $("[data-modifier]").textContent = "⌘";
showNumbers();
if ($(GROUPS)) {
  for (const type of ["input", "focusin", "scroll"]) {
    addEventListener(type, () => form.isConnected && showNumbers());
  }
}
