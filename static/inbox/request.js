// What the inbox adds to a request's own page: its news, and moving on to the next request.
import { hear, watch } from "./news.js";

const RECEIPT_MILLISECONDS = 900;

const form = document.querySelector("#answer");

form.addEventListener("inbox", ({ detail }) => hear(detail));
// A tab has one stream. When the request's has ended, the list's takes its place.
form.addEventListener("unfollowed", () => watch(), { once: true });

let movingOn;
form.addEventListener("done", (event) => {
  event.preventDefault();
  movingOn ??= setTimeout(() => location.replace(document.querySelector("#next-request").href), RECEIPT_MILLISECONDS);
});
