// The files of a diff: folding, Viewed, the counts of comments, the keys, and the split view.

import { commentNamed } from "./comments.js";
import { $, $$, element, form, onClick, withStorage } from "./dom.js";
import { onBareKey } from "./keys.js";

const VIEWED_KEY = `viewed ${location.pathname}`;
const files = $$(".subject .file");
const listed = new Map($$(".file-list a").map((link) => [link.hash.slice(1), link.parentElement]));

function fold(file, isCollapsed) {
  const wasAbove = file.getBoundingClientRect().top < $(".masthead").offsetHeight;
  file.classList.toggle("collapsed", isCollapsed);
  $(".fold", file).ariaExpanded = String(!isCollapsed);
  return wasAbove;
}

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

function goToFile(direction) {
  const line = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
  const shown = files.filter((file) => file.offsetHeight);
  const distance = (file) => file.getBoundingClientRect().top - line;
  const next = direction > 0 ? shown.find((file) => distance(file) > 2) : shown.findLast((file) => distance(file) < -2);
  next?.scrollIntoView();
}

/** In the split view an unchanged line stands on both sides. */
function twinRows(root) {
  if (!document.body.matches(".split")) return;
  for (const code of $$(".subject .row.context:not(:has(.twin)) > code", root)) {
    code.parentElement.firstElementChild.after(element("span", { className: "twin", ariaHidden: "true" }, code.cloneNode(true)));
  }
}

function showSplit(isSplit) {
  document.body.classList.toggle("split", isSplit);
  for (const button of $$("[data-split]")) button.ariaPressed = String(isSplit);
  twinRows(form);
}

// A cookie, since each request has a port of its own and other storage goes by port.
onClick("[data-split]", () => {
  const isSplit = !document.body.matches(".split");
  showSplit(isSplit);
  document.cookie = `human_intervention_split=${Number(isSplit)}; path=/; max-age=31536000; samesite=strict`;
});

form.addEventListener("rendered", ({ target }) => twinRows(target));
form.addEventListener("comments", countComments);
if ($("[data-split]")) showSplit(document.cookie.includes("human_intervention_split=1"));

if (files.length) {
  withStorage((storage) => {
    const viewed = storage.getItem(VIEWED_KEY)?.split(" ") ?? [];
    files.filter(({ id }) => viewed.includes(id)).forEach((file) => showViewed(file, true));
  });
  countComments();
  onBareKey("n", () => goToFile(1));
  onBareKey("p", () => goToFile(-1));
  const masthead = $(".masthead");
  new ResizeObserver(() => form.style.setProperty("--masthead", `${masthead.offsetHeight}px`)).observe(masthead);
}
$("[data-if=files]")?.toggleAttribute("hidden", files.length < 2);
