// The box of a comment. It is an ordinary textarea, named for the lines that it is about.

import { chunkWith, render } from "./chunks.js";
import { $, $$, changed, form, onClick, sourceOf } from "./dom.js";

const NAME = /^(.+-comments)-(\d+)(?:_(\d+))?(?:_\d+)?(_selection)?$/;

export function spanOf(box) {
  const [, , first, last = first] = box.dataset.field.match(NAME);
  return [Number(first), Number(last)];
}

export const rowAt = (subject, index) => $(`[data-row="${index}"]`, subject);

export function rowsOf(subject, [first, last]) {
  return $$(".row", subject).filter(({ dataset }) => dataset.row >= first && dataset.row <= last);
}

/** Return the innermost rendered block that holds a line. */
function blockAt(subject, index) {
  return $$(".plan [data-first]", subject).findLast(({ dataset }) => dataset.first <= index && index <= dataset.last);
}

function describe(box, subject) {
  const span = spanOf(box);
  const header = $(`[data-header="${span[0]}"]`, subject);
  const rows = rowsOf(subject, span);
  const isOld = rows.some((row) => row.matches(".removed")) && !rows.some((row) => row.matches(".added"));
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
  box.dataset.quote = $("input", box).value || quoted.map((row) => sourceOf($(":scope > code", row))).join("\n");
}

function after(anchor, box) {
  while (anchor.nextElementSibling?.matches(".comment") && anchor.nextElementSibling !== box) {
    anchor = anchor.nextElementSibling;
  }
  anchor.after(box);
}

/** Put a box under what it is about: a file's name, a rendered block, or a row. */
async function place(box, subject, isInSource) {
  const [first, last] = spanOf(box);
  const file = $(`[data-header="${first}"]`, subject);
  const block = isInSource ? null : blockAt(subject, last);
  if (file) {
    $(".file-body", file).prepend(box);
  } else if (block?.matches("li")) {
    block.insertBefore(box, $(":scope > :is(ul, ol)", block));
  } else if (block) {
    after(block.closest(".table") ?? block, box);
  } else {
    if (!rowAt(subject, last)) {
      subject.append(box);
      await Promise.all([first, last].map((index) => render(chunkWith(subject, index))));
    }
    if (rowAt(subject, last)) after(rowAt(subject, last), box);
    box.closest("details")?.toggleAttribute("open", true);
  }
  form.dispatchEvent(new Event("comments"));
}

/** Return the textarea of a comment, which is made if need be. */
export function commentNamed(name, isInSource = false) {
  const [, owner, , , suffix = ""] = name.match(NAME) ?? [];
  const subject = owner && $(`[data-comments="${CSS.escape(owner)}"]`);
  if (!subject) return null;
  name = name.slice(0, name.length - suffix.length);
  if (!document.getElementById(name)) {
    const box = $("#new-comment").content.firstElementChild.cloneNode(true);
    box.dataset.field = name;
    $("label", box).htmlFor = name;
    Object.assign($("textarea", box), { id: name, name });
    $("input", box).name = `${name}_selection`;
    describe(box, subject);
    place(box, subject, isInSource).then(() => describe(box, subject));
  }
  return document.getElementById(name);
}

export function setSelection(textarea, text) {
  const input = $("input", textarea.parentElement);
  input.value = text;
  changed(input);
}

function endComment(box) {
  const anchor = box.closest(".lines, .verdict");
  box.dispatchEvent(new Event("ended", { bubbles: true }));
  anchor.focus({ preventScroll: true });
  if (!$("textarea", box).value) box.remove();
  form.dispatchEvent(new Event("comments"));
}

// Without this script a draft's comments follow their listing; with it they sit under their lines.
for (const box of $$(".subject > .comment")) place(box, box.parentElement, false);

for (const type of ["input", "written"]) {
  form.addEventListener(type, ({ target }) => {
    const box = target.closest(".comment");
    if (!box) return;
    if (target.matches("input")) $("blockquote", box).textContent = box.dataset.quote = target.value;
    form.dispatchEvent(new Event("comments"));
  });
}

onClick("[data-done]", (button) => endComment(button.closest(".comment")));

form.addEventListener("keydown", (event) => {
  const isShortcut = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (event.isComposing || !event.target.closest(".comment") || !(isShortcut || event.key === "Escape")) return;
  event.preventDefault();
  endComment(event.target.closest(".comment"));
});

// An empty comment goes when it is left, but not before the click that left it has landed.
addEventListener("click", ({ target }) => {
  for (const box of $$(".comment")) {
    const isInUse = box.contains(target) || box.contains(document.activeElement);
    if (!isInUse && !$("textarea", box).value && !$(".dispute", box)) box.remove();
  }
});
