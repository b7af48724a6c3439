// A long listing arrives as plain text. Each chunk is exchanged for its rows when it comes near.

import { $, $$, copy, form, onClick } from "./dom.js";

const ROW_PIXELS = 20.15;
const loading = new Map();

async function fetchRows(chunk) {
  const address = `listings/${chunk.closest(".lines").dataset.listing}/${chunk.dataset.start}`;
  const rows = await fetch(address)
    .then((response) => (response.ok ? response.text() : null))
    .catch(() => null);
  loading.delete(chunk);
  if (rows === null) return; // the plain text is still all there, and a click tries again
  chunk.innerHTML = rows;
  chunk.classList.remove("unrendered");
  chunk.style.containIntrinsicHeight = `auto ${chunk.offsetHeight || heightOf(chunk)}px`;
  observer.unobserve(chunk);
  chunk.dispatchEvent(new Event("rendered", { bubbles: true }));
}

export async function render(chunk) {
  if (!chunk?.matches(".unrendered")) return;
  if (!loading.has(chunk)) loading.set(chunk, fetchRows(chunk));
  await loading.get(chunk);
}

export const chunkWith = (subject, index) =>
  $$(".chunk", subject).find(({ dataset }) => dataset.start <= index && index < dataset.stop);

const heightOf = ({ dataset }) => (dataset.stop - dataset.start) * ROW_PIXELS;
const observer = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && render(target)),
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
  copy(button, editor.dataset.original ?? editor.defaultValue);
});
