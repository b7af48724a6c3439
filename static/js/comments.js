// Comments on the lines of a listing. Each is an ordinary textarea, named for its row.

import { $, $$, form, onClick } from "./dom.js";

function openComment(row) {
  const name = `${row.closest(".lines").dataset.comments}-${row.dataset.row}`;
  if (!document.getElementById(name)) {
    const box = $("#new-comment").content.firstElementChild.cloneNode(true);
    const number = $$(".num", row).findLast((cell) => cell.textContent).textContent;
    box.dataset.field = name;
    Object.assign($("label", box), { htmlFor: name, textContent: `Comment on line ${number}` });
    Object.assign($("textarea", box), { id: name, name });
    row.after(box);
  }
  document.getElementById(name).focus();
}

function step(lines, direction) {
  const rows = $$(".row", lines);
  const from = $(".current", lines);
  const to = rows[from ? rows.indexOf(from) + direction : 0];
  if (!to) return;
  from?.classList.remove("current");
  to.classList.add("current");
  to.scrollIntoView({ block: "nearest" });
}

// Without this script a draft's comments follow their listing; with it they sit under their lines.
for (const box of $$(".subject > .comment")) {
  $(`[data-row="${box.dataset.field.split("-").pop()}"]`, box.parentElement).after(box);
}

onClick(".row > .num", (cell) => openComment(cell.parentElement));

form.addEventListener("keydown", (event) => {
  const { key, target: lines } = event;
  if (!lines.matches(".lines") || event.ctrlKey || event.metaKey) return;
  if (key === "ArrowDown" || key === "ArrowUp") step(lines, key === "ArrowDown" ? 1 : -1);
  else if (key === "Enter" && $(".current", lines)) openComment($(".current", lines));
  else return;
  event.preventDefault();
});

// An empty comment goes when it is left, but not before the click that left it has landed.
addEventListener("click", ({ target }) => {
  for (const box of $$(".comment")) {
    const isInUse = box.contains(target) || box.contains(document.activeElement);
    if (!isInUse && !$("textarea", box).value) box.remove();
  }
});
