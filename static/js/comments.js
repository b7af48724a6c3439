// Listings and plans, and the comments on their lines.

import {
  $,
  $$,
  bodyOf,
  changed,
  copy,
  element,
  form,
  isInView,
  onClick,
  onEntry,
  originalOf,
  sourceOf,
} from "./dom.js";

// --- A long listing arrives as plain text. Each chunk gets its rows when it comes near.

const ROW_PIXELS = 20.15;
const loading = new Map();

/** @param {HTMLElement} chunk */
async function fetchRows(chunk) {
  const address = `listings/${chunk.closest(".lines").dataset.listing}/${chunk.dataset.start}`;
  const rows = await bodyOf(fetch(address), "text");
  loading.delete(chunk);
  if (rows === null) return; // the plain text is still all there, and a click tries again
  chunk.innerHTML = rows;
  chunk.classList.remove("unrendered");
  chunk.style.containIntrinsicHeight = `auto ${chunk.offsetHeight || heightOf(chunk)}px`;
  observer.unobserve(chunk);
  chunk.dispatchEvent(new Event("rendered", { bubbles: true }));
}

/** @param {HTMLElement} chunk */
async function render(chunk) {
  if (!chunk?.matches(".unrendered")) return;
  if (!loading.has(chunk)) loading.set(chunk, fetchRows(chunk));
  await loading.get(chunk);
}

/** @param {HTMLElement} subject @param {number} index */
const chunkWith = (subject, index) =>
  $$(".chunk", subject).find(
    ({ dataset }) => Number(dataset.start) <= index && index < Number(dataset.stop),
  );

/** @param {HTMLElement} chunk */
const heightOf = ({ dataset }) => (Number(dataset.stop) - Number(dataset.start)) * ROW_PIXELS;
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) render(/** @type {HTMLElement} */ (target));
    }
  },
  { rootMargin: "150% 0px" },
);

for (const chunk of $$(".unrendered", form)) {
  chunk.style.containIntrinsicHeight = `auto ${heightOf(chunk)}px`;
  observer.observe(chunk);
}

onClick(".unrendered", render);

// Not every row may be on the page, but the editor has the whole text.
onClick("[data-copy-item]", (button) => {
  const editor = $(".editor", button.closest(".verdict")) ?? $(".editor");
  copy(button, originalOf(editor));
});

// --- The box of a comment. It is an ordinary textarea, named for the lines that it is about.

const NAME = /^(.+-comments)-(\d+)(?:_(\d+))?(?:_\d+)?(_selection)?$/;

/** @param {HTMLElement} box */
function spanOf(box) {
  const [, , first, last = first] = box.dataset.field.match(NAME);
  return [Number(first), Number(last)];
}

/** @param {HTMLElement} row */
const indexOf = (row) => Number(row.dataset.row);
/** @param {HTMLElement} subject @param {number} index */
const rowAt = (subject, index) => $(`[data-row="${index}"]`, subject);

/** @param {HTMLElement} subject @param {number[]} span */
function rowsOf(subject, [first, last]) {
  return $$(".row", subject).filter((row) => indexOf(row) >= first && indexOf(row) <= last);
}

/**
 * Return the innermost rendered block that holds a line.
 * @param {HTMLElement} subject
 * @param {number} index
 */
function blockAt(subject, index) {
  return $$(".plan [data-first]", subject).findLast(
    ({ dataset }) => Number(dataset.first) <= index && index <= Number(dataset.last),
  );
}

/** @param {HTMLElement} box @param {HTMLElement} subject */
function describe(box, subject) {
  const span = spanOf(box);
  const header = $(`[data-header="${span[0]}"]`, subject);
  const rows = rowsOf(subject, span);
  const isOld =
    rows.some((row) => row.matches(".removed")) && !rows.some((row) => row.matches(".added"));
  const quoted = rows.filter((row) => !row.matches(isOld ? ".added" : ".removed"));
  const numbers = quoted.map((row) => $$(".num", row).at(isOld ? 0 : -1).textContent);
  const isDiff = Boolean($("[data-diff]", subject));
  const [first, last] = isDiff ? [numbers[0], numbers.at(-1)] : span.map((index) => index + 1);
  let label = first === last ? `line ${first}` : `lines ${first} to ${last}`;
  if (!first || !last) label = "an unnumbered line";
  const file = rows[0]?.closest(".file");
  if (file) label += ` of ${file.dataset.name}`;
  if (isDiff) label += ` (${isOld ? "old" : "new"} side)`;
  $("label", box).textContent = `Comment on ${header ? header.dataset.name : label}`;
  box.dataset.quote =
    $("input", box).value || quoted.map((row) => sourceOf($(":scope > code", row))).join("\n");
}

/** @param {HTMLElement} node @param {HTMLElement} box */
function putAfter(node, box) {
  /** @type {Element} */
  let last = node;
  while (last.nextElementSibling?.matches(".comment") && last.nextElementSibling !== box) {
    last = last.nextElementSibling;
  }
  last.after(box);
}

/**
 * Put a box under what it is about: a file's name, a rendered block, or a row.
 * @param {HTMLElement} box
 * @param {HTMLElement} subject
 * @param {boolean} isInSource
 */
async function place(box, subject, isInSource) {
  const [first, last] = spanOf(box);
  const file = $(`[data-header="${first}"]`, subject);
  const block = isInSource ? null : blockAt(subject, last);
  if (file) {
    $(".file-body", file).prepend(box);
  } else if (block?.matches("li")) {
    block.insertBefore(box, $(":scope > :is(ul, ol)", block));
  } else if (block) {
    putAfter(block.closest(".table") ?? block, box);
  } else {
    if (!rowAt(subject, last)) {
      subject.append(box);
      await Promise.all([first, last].map((index) => render(chunkWith(subject, index))));
    }
    if (rowAt(subject, last)) putAfter(rowAt(subject, last), box);
    box.closest("details")?.toggleAttribute("open", true);
  }
  form.dispatchEvent(new Event("comments"));
}

/**
 * Return the textarea of a comment, which is made if need be.
 * @param {string} name
 * @param {boolean} isInSource
 */
export function commentNamed(name, isInSource = false) {
  const [, owner, , , suffix = ""] = name.match(NAME) ?? [];
  const subject = owner && $(`[data-comments="${CSS.escape(owner)}"]`);
  if (!subject) return null;
  name = name.slice(0, name.length - suffix.length);
  if (!document.getElementById(name)) {
    const box = document.importNode($(".comment", $("#new-comment").content), true);
    box.dataset.field = name;
    $("label", box).htmlFor = name;
    Object.assign($("textarea", box), { id: name, name });
    $("input", box).name = `${name}_selection`;
    describe(box, subject);
    place(box, subject, isInSource).then(() => describe(box, subject));
  }
  return /** @type {Control} */ (document.getElementById(name));
}

/** @param {Control} textarea @param {string} text */
function setSelection(textarea, text) {
  const input = $("input", textarea.parentElement);
  input.value = text;
  changed(input);
}

/** @param {HTMLElement} box */
function endComment(box) {
  const holder = box.closest(".lines, .verdict");
  box.dispatchEvent(new Event("comment-ended", { bubbles: true }));
  holder.focus({ preventScroll: true });
  if (!$("textarea", box).value) box.remove();
  form.dispatchEvent(new Event("comments"));
}

// Without this script a draft's comments follow their listing; with it they sit under their lines.
for (const box of $$(".subject > .comment")) place(box, box.parentElement, false);

onEntry((control) => {
  const box = control.closest(".comment");
  if (!box) return;
  if (control.matches("input")) {
    box.dataset.quote = control.value;
    $("blockquote", box).textContent = control.value;
  }
  form.dispatchEvent(new Event("comments"));
});

onClick("[data-done]", (button) => endComment(button.closest(".comment")));

// On the form, so that a comment has its keys before the document's shortcuts.
form.addEventListener("keydown", (event) => {
  const isShortcut = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  const box = event.target.closest(".comment");
  if (event.isComposing || !box || !(isShortcut || event.key === "Escape")) return;
  event.preventDefault();
  endComment(box);
});

// An empty comment goes when it is left, but not before the click that left it has landed.
addEventListener("click", ({ target }) => {
  for (const box of $$(".comment")) {
    const isInUse = box.contains(target) || box.contains(document.activeElement);
    if (!isInUse && !$("textarea", box).value && !$(".dispute", box)) box.remove();
  }
});

// --- A rendered plan: its outline, and comments on selected text or on a block.

const OUTLINE_HEADINGS = 4;
const commentButton = element(
  "button",
  { type: "button", id: "comment-on-selection", className: "small", hidden: true },
  "Comment",
);
/** @type {Choice} */
let chosen = null;

/** @param {Node} node */
const blockOf = (node) =>
  (node instanceof Element ? node : node.parentElement).closest(".plan [data-first]");

/** @param {Choice} choice @param {{bottom: number, right: number}} [box] */
function offer(choice, box) {
  $(".plan .chosen")?.classList.remove("chosen");
  chosen = choice;
  commentButton.hidden = !choice;
  if (!choice) return;
  const frame = choice.plan.parentElement;
  const origin = frame.getBoundingClientRect();
  if (commentButton.parentElement !== frame) choice.plan.after(commentButton);
  commentButton.style.top = `${box.bottom - origin.top + 4}px`;
  const left = Math.min(box.right - origin.left - 40, origin.width - 100);
  commentButton.style.left = `${Math.max(0, left)}px`;
}

function selectedChoice() {
  const selection = getSelection();
  const text = selection.toString().trim();
  if (!text || document.activeElement.matches("textarea")) return null;
  const range = selection.getRangeAt(0);
  const start = blockOf(range.startContainer);
  if (!start || range.startContainer.parentElement.closest(".comment")) return null;
  const plan = start.closest(".plan");
  // A triple click ends at the very start of the next block, which holds none of the text.
  const hasText = (/** @type {Node} */ node) =>
    range.intersectsNode(node) && !(node === range.endContainer && !range.endOffset);
  let end = start;
  const walker = document.createTreeWalker(plan, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.nodeValue.trim() && hasText(node)) end = blockOf(node) ?? end;
  }
  const first = Number(start.dataset.first);
  return { plan, text, first, last: Math.max(first, Number(end.dataset.last)), range };
}

document.addEventListener("selectionchange", () => {
  const choice = selectedChoice();
  if (choice) offer(choice, [...choice.range.getClientRects()].at(-1));
  else if (chosen?.text) offer(null);
});

onClick("body", (_, { target, clientX }) => {
  if (commentButton.isSameNode(target) || selectedChoice()) return;
  const block = target.closest("a, button, .comment") ? null : blockOf(target);
  if (!block || block.matches(".chosen")) return offer(null);
  const [first, last] = [Number(block.dataset.first), Number(block.dataset.last)];
  const { bottom } = block.getBoundingClientRect();
  offer({ plan: block.closest(".plan"), text: "", first, last }, { bottom, right: clientX });
  block.classList.add("chosen");
});

// Pressing the button must not clear the selection that it is about.
commentButton.addEventListener("pointerdown", (event) => event.preventDefault());
commentButton.addEventListener("click", () => {
  const { plan, text, first, last } = chosen;
  const lines = `${plan.closest(".subject").dataset.comments}-${first}_${last}`;
  const name = text ? `${lines}_${Math.floor(Math.random() * 1e8)}` : lines;
  const textarea = commentNamed(name);
  if (text) setSelection(textarea, text);
  offer(null);
  textarea.focus();
});

/** @param {HTMLElement} plan @param {number} number */
function outline(plan, number) {
  const headings = $$("h2, h3, h4", plan);
  if (headings.length < OUTLINE_HEADINGS) return;
  const entries = headings.map((heading, index) => {
    heading.id = `plan-${number}-heading-${index}`;
    const link = element("a", { href: `#${heading.id}`, dir: "auto" }, heading.textContent);
    return element("li", { className: `under-${heading.localName}` }, link);
  });
  const list = element(
    "details",
    { open: innerWidth > 900 },
    element("summary", {}, "Outline"),
    element("ul", {}, ...entries),
  );
  plan.before(element("nav", { className: "outline", ariaLabel: `Outline ${number + 1}` }, list));
}

$$(".plan").forEach(outline);

// --- Choosing a line, or a range of lines, to comment on: by pointer, by finger and by keys.

/** @type {HTMLElement} */
let pressed = null; // the row on whose number the pointer went down
/** @type {HTMLElement} */
let anchor = null; // where a range that Shift extends begins
/** @type {Control} */
let openBox = null;

/** @param {HTMLElement} target */
const rowUnder = (target) => target.closest?.(".subject .row");
/** @param {HTMLElement} one @param {HTMLElement} other */
const areTogether = (one, other) =>
  one?.isConnected && one.closest(".file, .lines") === other.closest(".file, .lines");
/** @param {HTMLElement} one @param {HTMLElement} other */
const spanBetween = (one, other) => [indexOf(one), indexOf(other)].sort((a, b) => a - b);

/** @param {HTMLElement} from @param {HTMLElement} [to] */
function highlight(from, to) {
  for (const row of $$(".row.chosen")) row.classList.remove("chosen");
  if (!from) return;
  for (const row of rowsOf(from.closest(".subject"), spanBetween(from, to))) {
    row.classList.add("chosen");
  }
}

/** @param {HTMLElement} from @param {HTMLElement} to */
function commentOn(from, to) {
  const [first, last] = spanBetween(from, to);
  const owner = from.closest(".subject").dataset.comments;
  const textarea = commentNamed(`${owner}-${first}${last > first ? `_${last}` : ""}`, true);
  highlight(from, to);
  textarea.focus();
  anchor = from;
  openBox = textarea;
}

/**
 * Widen the comment that was just begun, with whatever it already says.
 * @param {HTMLElement} row
 */
function extendTo(row) {
  const earlier = openBox;
  commentOn(anchor, row);
  if (!earlier || earlier === openBox || openBox.value) return;
  [openBox.value, earlier.value] = [earlier.value, ""];
  [earlier, openBox].forEach(changed);
  earlier.closest(".comment").remove();
}

form.addEventListener("pointerdown", (event) => {
  pressed = event.target.matches(".num") ? rowUnder(event.target) : null;
  if (pressed && event.shiftKey) event.preventDefault();
});

form.addEventListener("pointerover", ({ target, buttons }) => {
  const row = rowUnder(target);
  if (buttons && row && areTogether(pressed, row)) highlight(pressed, row);
});

form.addEventListener("pointerup", ({ target }) => {
  const row = rowUnder(target);
  if (row && row !== pressed && areTogether(pressed, row)) commentOn(pressed, row);
  pressed = null;
});

onClick(".subject .row > .num", (cell, event) => {
  const row = cell.parentElement;
  const isSecondTap = event.pointerType === "touch" && openBox?.isConnected && !openBox.value;
  if ((event.shiftKey || isSecondTap) && areTogether(anchor, row)) extendTo(row);
  else commentOn(row, row);
});

/** @param {HTMLElement} row */
function mark(row) {
  $(".current", row.closest(".lines"))?.classList.remove("current");
  row.classList.add("current");
}

/** @param {HTMLElement} lines @param {number} direction @param {boolean} isSelecting */
function step(lines, direction, isSelecting) {
  const rows = $$(".file:not(.collapsed) .row, :scope > .chunk .row", lines);
  const from = $(".current", lines);
  const to = from && isInView(from) ? rows[rows.indexOf(from) + direction] : rows.find(isInView);
  if (!to) return false;
  if (!isSelecting || !areTogether(anchor, to)) anchor = to;
  highlight(anchor === to ? null : anchor, to);
  mark(to);
  to.scrollIntoView({ block: "nearest" });
  return true;
}

form.addEventListener("keydown", (event) => {
  const { key, target: lines } = event;
  if (!lines.matches(".lines") || event.ctrlKey || event.metaKey) return;
  const row = $(".current", lines);
  if (key === "ArrowDown" || key === "ArrowUp") {
    if (step(lines, key === "ArrowDown" ? 1 : -1, event.shiftKey)) event.preventDefault();
  } else if (key === "Enter" && row && isInView(row)) {
    event.preventDefault();
    commentOn(areTogether(anchor, row) ? anchor : row, row);
  }
});

form.addEventListener("comment-ended", ({ target: box }) => {
  const row = box.closest(".lines") && rowAt(box.closest(".subject"), spanOf(box)[1]);
  highlight(null);
  openBox = null;
  anchor = row;
  if (row) mark(row);
});
