// Choosing a line, or a range of lines, to comment on: by pointer, by finger and by keys.

import { commentNamed, rowAt, rowsOf, spanOf } from "./comments.js";
import { $, $$, changed, form, onClick } from "./dom.js";
import { isInView } from "./sight.js";

let pressed = null; // the row on whose number the pointer went down
let anchor = null; // where a range that Shift extends begins
let openBox = null;

const indexOf = (row) => Number(row.dataset.row);
const rowUnder = (target) => target.closest?.(".subject .row");
const areTogether = (one, other) => one?.isConnected && one.closest(".file, .lines") === other.closest(".file, .lines");
const spanBetween = (one, other) => [indexOf(one), indexOf(other)].sort((a, b) => a - b);

function highlight(from, to) {
  for (const row of $$(".row.chosen")) row.classList.remove("chosen");
  if (!from) return;
  for (const row of rowsOf(from.closest(".subject"), spanBetween(from, to))) row.classList.add("chosen");
}

function commentOn(from, to) {
  const [first, last] = spanBetween(from, to);
  const owner = from.closest(".subject").dataset.comments;
  const textarea = commentNamed(`${owner}-${first}${last > first ? `_${last}` : ""}`, true);
  highlight(from, to);
  textarea.focus();
  anchor = from;
  openBox = textarea;
}

/** Widen the comment that was just begun, with whatever it already says. */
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

function mark(row) {
  $(".current", row.closest(".lines"))?.classList.remove("current");
  row.classList.add("current");
}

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

form.addEventListener("ended", ({ target: box }) => {
  const row = box.closest(".lines") && rowAt(box.closest(".subject"), spanOf(box)[1]);
  highlight(null);
  openBox = null;
  anchor = row;
  if (row) mark(row);
});
