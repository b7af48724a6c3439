// Conveniences around single controls.

import { $, $$, changed, element, form, isShown, onClick } from "./dom.js";

const optionsOf = (control) => $$(":scope > .options > .option", control.closest("fieldset"));

function filter(box) {
  const words = box.value.toLowerCase().split(/\s+/);
  const options = optionsOf(box);
  for (const option of options) {
    const text = option.textContent.toLowerCase();
    option.dataset.matches = words.every((word) => text.includes(word));
  }
  const count = options.filter((option) => option.dataset.matches === "true").length;
  $("output", box.parentElement).value = box.value ? `${count} of ${options.length}` : "";
}

async function completePath(box) {
  const typed = box.value;
  const names = await fetch(`paths?${new URLSearchParams({ typed })}`)
    .then((response) => response.json())
    .catch(() => []);
  if (box.value !== typed) return;
  box.list.replaceChildren(...names.map((value) => element("option", { value })));
}

form.addEventListener("input", ({ target }) => {
  if (target.matches("[type=search]")) filter(target);
  if (target.matches("[data-style=path]")) completePath(target);
});

onClick("[data-select]", (button) => {
  const options = optionsOf(button);
  const all = button.dataset.select === "all";
  for (const option of options) {
    if (!all || isShown(option)) $("input", option).checked = all;
  }
  changed($("input", options[0]));
  $("input", options.find(isShown) ?? options[0]).focus({ preventScroll: true });
});

onClick("[data-reveal]", (button) => {
  const box = button.previousElementSibling;
  box.type = box.type === "password" ? "text" : "password";
  button.textContent = box.type === "password" ? "Show" : "Hide";
});

onClick("[data-reply]", (button) => {
  const note = $("#message");
  const separator = note.value && !note.value.endsWith("\n") ? "\n" : "";
  note.value += separator + button.dataset.reply;
  note.focus();
  changed(note);
});
