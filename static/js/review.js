// Working through a review: its files and its items.

import { openByShortcut } from "./aim.js";
import { commentNamed } from "./comments.js";
import {
  $,
  $$,
  bandHeight,
  changed,
  element,
  form,
  isInView,
  isShown,
  onClick,
  onEntry,
  say,
  visibleHeight,
  withStorage,
} from "./dom.js";
import { enteredNames } from "./draft.js";
import { isComposing, onBareKey } from "./keys.js";

// --- The files of a diff: folding, Viewed, the counts of comments, the keys, and the split view.

const VIEWED_KEY = `viewed ${location.pathname}`;
const files = $$(".subject .file");
const listed = new Map($$(".file-list a").map((link) => [link.hash.slice(1), link.parentElement]));

/** @param {HTMLElement} file @param {boolean} isCollapsed */
function fold(file, isCollapsed) {
  const wasAbove = file.getBoundingClientRect().top < $(".masthead").offsetHeight;
  file.classList.toggle("collapsed", isCollapsed);
  $(".fold", file).ariaExpanded = String(!isCollapsed);
  return wasAbove;
}

/** @param {HTMLElement} file @param {boolean} isViewed */
function showViewed(file, isViewed) {
  $(".viewed input", file).checked = isViewed;
  listed.get(file.id)?.classList.toggle("is-viewed", isViewed);
  return fold(file, isViewed);
}

// Folding a file whose name is stuck to the top would otherwise leave the reader far below it.
onClick(".fold", (button) => {
  const file = button.closest(".file");
  if (fold(file, !file.matches(".collapsed"))) file.scrollIntoView();
});

onClick(".viewed input", (box) => {
  const file = box.closest(".file");
  if (showViewed(file, box.checked)) file.scrollIntoView();
  const viewed = files.filter((other) => $(".viewed input", other).checked).map(({ id }) => id);
  withStorage((storage) => storage.setItem(VIEWED_KEY, viewed.join(" ")));
});

onClick("[data-comment-on-file]", (button) => {
  const file = button.closest(".file");
  fold(file, false);
  commentNamed(`${file.closest(".subject").dataset.comments}-${file.dataset.header}`).focus();
});

onClick(".file-list a", (link, event) => {
  event.preventDefault();
  const file = document.getElementById(link.hash.slice(1));
  fold(file, false);
  file.scrollIntoView();
  file.closest(".lines").focus({ preventScroll: true });
});

function countComments() {
  const counts = new Map();
  for (const box of $$(".file .comment textarea").filter(({ value }) => value.trim())) {
    const { id } = box.closest(".file");
    counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  for (const [id, entry] of listed) {
    const count = counts.get(id);
    const text = count ? `${count} comment${count > 1 ? "s" : ""}` : "";
    const label = $(".comment-count", entry);
    if (label.textContent !== text) label.textContent = text;
  }
}

/** @param {number} direction */
function goToFile(direction) {
  const line = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
  const shown = files.filter((file) => file.offsetHeight);
  const distance = (/** @type {Element} */ file) => file.getBoundingClientRect().top - line;
  const next =
    direction > 0
      ? shown.find((file) => distance(file) > 2)
      : shown.findLast((file) => distance(file) < -2);
  next?.scrollIntoView();
}

/**
 * In the split view an unchanged line stands on both sides.
 * @param {ParentNode} root
 */
function twinRows(root) {
  if (!document.body.matches(".split")) return;
  for (const code of $$(".subject .row.context:not(:has(.twin)) > code", root)) {
    const twin = element("span", { className: "twin", ariaHidden: "true" }, code.cloneNode(true));
    code.parentElement.firstElementChild.after(twin);
  }
}

/** @param {boolean} isSplit */
function showSplit(isSplit) {
  document.body.classList.toggle("split", isSplit);
  for (const button of $$("[data-split]")) button.ariaPressed = String(isSplit);
  twinRows(form);
}

// A cookie, since each request has a port of its own and other storage goes by port.
onClick("[data-split]", () => {
  const isSplit = !document.body.matches(".split");
  showSplit(isSplit);
  // biome-ignore lint/suspicious/noDocumentCookie: plain HTTP has no Cookie Store API.
  document.cookie = `human_intervention_split=${Number(isSplit)}; path=/; max-age=31536000; samesite=strict`;
});

form.addEventListener("rendered", ({ target }) => twinRows(target));
form.addEventListener("comments", countComments);
if ($("[data-split]")) showSplit(document.cookie.includes("human_intervention_split=1"));

if (files.length) {
  withStorage((storage) => {
    const viewed = storage.getItem(VIEWED_KEY)?.split(" ") ?? [];
    for (const file of files) {
      if (viewed.includes(file.id)) showViewed(file, true);
    }
  });
  countComments();
  onBareKey("n", () => goToFile(1));
  onBareKey("p", () => goToFile(-1));
  const masthead = $(".masthead");
  const showHeight = () => form.style.setProperty("--masthead", `${masthead.offsetHeight}px`);
  new ResizeObserver(showHeight).observe(masthead);
}
$("[data-if=files]")?.toggleAttribute("hidden", files.length < 2);

// --- Deciding item by item: the tally, the keys, and "Approve the rest".

const items = $$(".verdict:has(> .options > .option)");
const ACTIONS = { a: "approve", e: "modify", r: "reject", s: "skip" };
const WORDS = { approve: "approved", modify: "modified", reject: "rejected", skip: "skipped" };
/** @type {HTMLElement} */
let current = null;

/** @param {HTMLElement} item @param {string} action */
const radio = (item, action) => $(`:scope > .options > .${action} > input`, item);
/** @param {HTMLElement} item */
const chosen = (item) => $(":scope > .options :checked", item);
/** @param {HTMLElement} item */
const followUp = (item) => $$(":scope > [class^=under-] textarea", item).find(isShown);

/**
 * Return an item's verdict as it will be sent: an edit that is approved arrives as an edit.
 * @param {HTMLElement} item
 */
function verdictOf(item) {
  const action = Object.keys(WORDS).find((candidate) => radio(item, candidate).checked);
  return action === "approve" && item.matches(".edited") ? "modify" : action;
}

/** @param {HTMLElement} item */
function hasWords(item) {
  const names = enteredNames().filter((name) => name.startsWith(`${item.id}-`));
  return names.some((name) => !name.endsWith("-content")) || item.matches(".edited");
}

function approveTheRest() {
  const undecided = items.filter((item) => !chosen(item));
  const left = undecided.filter(hasWords);
  for (const item of undecided.filter((item) => !left.includes(item))) {
    radio(item, "approve").checked = true;
    changed(radio(item, "approve"));
  }
  if (!left.length) return;
  const labels = left.map((item) => $(".label", item).textContent).join(", ");
  say(`Left undecided, since you wrote on ${left.length === 1 ? "it" : "them"}: ${labels}`, "warn");
}

function tally() {
  const counts = Object.entries(WORDS).map(([action, word]) => [
    items.filter((item) => verdictOf(item) === action).length,
    word,
  ]);
  const undecided = items.filter((item) => !chosen(item)).length;
  counts.push([undecided, "undecided (sent as skipped, with any comments)"]);
  const parts = counts.filter(([count]) => count).map((part) => part.join(" "));
  $("#tally").textContent = parts.join(" · ");
  $("#approve-rest").disabled = !undecided;
}

/**
 * An item is being read if its buttons show, or if it fills a good part of the window.
 * @param {HTMLElement} item
 */
const isBeingRead = (item) =>
  isInView(radio(item, "approve")) || visibleHeight(item) > bandHeight() / 3;

/** @param {HTMLElement} item */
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

/** @param {HTMLElement} item */
function goTo(item) {
  if (!item) return;
  item.focus({ preventScroll: true });
  item.scrollIntoView();
  mark(item);
}

/** @param {number} step */
function move(step) {
  const from = itemInView();
  const isAbove = (/** @type {Element} */ item) => item.getBoundingClientRect().top < 0;
  if (from) goTo(items[items.indexOf(from) + step]);
  else goTo(step > 0 ? items.find((item) => !isAbove(item)) : items.findLast(isAbove));
}

/** @param {string} action */
function decide(action) {
  const item = itemInView();
  if (!item) return say("Nothing decided: no item is in view.", "warn");
  const wanted = radio(item, action);
  if (!wanted.checked && enteredNames().includes(followUp(item)?.name)) {
    const label = wanted.labels[0].textContent;
    return say(`Nothing changed: you have written on this item. Click ${label} to switch.`, "warn");
  }
  wanted.click();
  if (action === "modify" || action === "reject") openByShortcut(followUp(item));
  else move(1);
}

if (items.length) {
  tally();
  onEntry((control) => control.matches("[type=radio], .editor") && tally());
  for (const type of /** @type {const} */ (["focusin", "pointerdown"])) {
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
