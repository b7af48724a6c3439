// Conveniences around single controls.

import { rest } from "./aim.js";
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
  rest($("input", options.find(isShown) ?? options[0]));
});

// A one-line box would silently join the lines of a pasted key, so it becomes a textarea.
form.addEventListener("paste", (event) => {
  const { target: box } = event;
  const pasted = event.clipboardData.getData("text/plain");
  const takesText = box.matches("input:is([data-style=line], [data-style=password], [data-style=secret])");
  if (!takesText || !/[\r\n]/.test(pasted.trim())) return;
  event.preventDefault();
  const area = element("textarea", { value: box.value });
  for (const { name, value } of box.attributes) {
    if (name !== "type" && name !== "value") area.setAttribute(name, value);
  }
  area.classList.toggle("masked", box.type === "password");
  area.setRangeText(pasted, box.selectionStart, box.selectionEnd, "end");
  box.replaceWith(area);
  area.focus();
  changed(area);
});

// Code in an option lies above its label, so that it can be scrolled and selected.
onClick(".option > :is(.preview, .about) :is(.code, .table)", (block, { target }) => {
  if (!target.closest("a, button") && getSelection().isCollapsed) $("input", block.closest(".option")).click();
});

onClick("[data-reveal]", (button) => {
  const box = button.previousElementSibling;
  const show = button.dataset.shown === "false";
  button.dataset.shown = show;
  if (box.matches("input")) box.type = show ? "text" : "password";
  else box.classList.toggle("masked", !show);
  button.textContent = show ? "Hide" : "Show";
});

onClick("[data-reply]", (button) => {
  const note = $("#message");
  const separator = note.value && !note.value.endsWith("\n") ? "\n" : "";
  note.value += separator + button.dataset.reply;
  note.focus();
  changed(note);
});
