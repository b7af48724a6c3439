// What the inbox adds to a request's own page: its news, and moving on to the next request.

import { hear, watch } from "./news.js";

const GUARD_MILLISECONDS = 1500;
const RECEIPT_MILLISECONDS = { collected: 900, awaiting: 4000 };
const form = document.querySelector("#answer");
const loadedAt = performance.now();
let movingOn;

form.addEventListener("inbox", ({ detail }) => hear(detail));
// A tab has one stream. When the request's has ended, the list's takes its place.
form.addEventListener("unfollowed", () => watch(), { once: true });

// Anything but a delivered or safely kept answer must be read, so the page stays.
form.addEventListener("done", (event) => {
  event.preventDefault();
  clearTimeout(movingOn);
  const delay = RECEIPT_MILLISECONDS[event.detail];
  if (delay) movingOn = setTimeout(() => location.replace(document.querySelector("#next-request").href), delay);
});

// A press that was meant for the page before this one must not land on this one.
function holdBack(event) {
  const isEarly = performance.now() - loadedAt < GUARD_MILLISECONDS;
  if (!isEarly || !(location.hash === "#next" || event.detail > 1) || !form.contains(event.target)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const status = document.querySelector("#status");
  status.className = "warn";
  status.textContent = "Nothing changed: this request has only just appeared. Read it, and press again.";
}

for (const type of ["pointerdown", "pointerup", "click"]) addEventListener(type, holdBack, true);
