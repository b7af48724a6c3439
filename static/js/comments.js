// Comments on the lines of a listing. Each is an ordinary textarea, named for its row.

import { $, $$, form, onClick } from "./dom.js";
import { isInView } from "./sight.js";

function labelOf(row) {
  const number = $$(".num", row).findLast((cell) => cell.textContent).textContent;
  if (!row.closest("[data-diff]")) return `Comment on line ${number}`;
  let header = row;
  while (header && !header.matches(".line-file")) header = header.previousElementSibling;
  const file = header ? ` of ${header.textContent}` : "";
  return `Comment on line ${number}${file} (${row.matches(".removed") ? "old" : "new"} side)`;
}

function commentOn(row) {
  const name = `${row.closest(".lines").dataset.comments}-${row.dataset.row}`;
  if (!document.getElementById(name)) {
    const box = $("#new-comment").content.firstElementChild.cloneNode(true);
    box.dataset.field = name;
    Object.assign($("label", box), { htmlFor: name, textContent: labelOf(row) });
    Object.assign($("textarea", box), { id: name, name });
    row.after(box);
  }
  return document.getElementById(name);
}

/** Make sure that there is a box for `name`, if it is the name of a comment. */
export function commentNamed(name) {
  const [, listing, index] = name.match(/^([\w-]+)-(\d+)$/) ?? [];
  const row = listing && $(`[data-comments="${listing}"] [data-row="${index}"]`);
  if (!row) return;
  commentOn(row);
  row.closest("details")?.toggleAttribute("open", true);
}

function mark(row) {
  $(".current", row.closest(".lines"))?.classList.remove("current");
  row.classList.add("current");
}

function step(lines, direction) {
  const rows = $$(".row", lines);
  const from = $(".current", lines);
  const to = from && isInView(from) ? rows[rows.indexOf(from) + direction] : rows.find(isInView);
  if (!to) return false;
  mark(to);
  to.scrollIntoView({ block: "nearest" });
  return true;
}

function endComment(box) {
  const row = box.previousElementSibling;
  mark(row);
  row.closest(".lines").focus({ preventScroll: true });
  if (!$("textarea", box).value) box.remove();
}

// Without this script a draft's comments follow their listing; with it they sit under their lines.
for (const box of $$(".subject > .comment")) {
  $(`[data-row="${box.dataset.field.split("-").pop()}"]`, box.parentElement).after(box);
}

onClick(".row > .num", (cell) => commentOn(cell.parentElement).focus());

form.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isShortcut = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (target.matches(".comment textarea")) {
    if (key !== "Escape" && !(key === "Enter" && isShortcut)) return;
    event.preventDefault();
    endComment(target.closest(".comment"));
  } else if (target.matches(".lines") && !isShortcut) {
    const row = $(".current", target);
    if (key === "ArrowDown" || key === "ArrowUp") {
      if (step(target, key === "ArrowDown" ? 1 : -1)) event.preventDefault();
    } else if (key === "Enter" && row && isInView(row)) {
      event.preventDefault();
      commentOn(row).focus();
    }
  }
});

// An empty comment goes when it is left, but not before the click that left it has landed.
addEventListener("click", ({ target }) => {
  for (const box of $$(".comment")) {
    const isInUse = box.contains(target) || box.contains(document.activeElement);
    if (!isInUse && !$("textarea", box).value && !$(".dispute", box)) box.remove();
  }
});
