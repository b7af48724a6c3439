// Sends the form without leaving the page, so that a failure loses nothing.

import { $, $$, element, form, onClick, post, say } from "./dom.js";
import { apply, finish, live, setTitle, tab } from "./live.js";
import { uploadsSucceeded } from "./pictures.js";

const FAILED = "Your answer did not get through. It is still here: try again.";
const TOO_LARGE = "Your answer is too large to send. Shorten it and try again.";
const summary = $("#errors");

function showErrors(errors) {
  for (const field of $$("[data-field]")) {
    const error = errors.find((candidate) => candidate.field === field.dataset.field);
    field.classList.toggle("invalid", Boolean(error));
    $(".error", field).textContent = error?.message ?? "";
    const control = $(`[id="${field.dataset.field}"][name]`, field);
    if (control) control.ariaInvalid = error ? "true" : null;
  }
  const items = errors.map(({ field, label, message }) => {
    const link = element("a", { href: `#${field}` }, element("bdi", {}, label), `: ${message}`);
    return element("li", {}, field ? link : message);
  });
  $("ul", summary).replaceChildren(...items);
  summary.hidden = !errors.length;
  setTitle(errors.length ? "Error: " : "");
  if (errors.length) summary.focus();
}

function showSent(receipt) {
  finish();
  summary.hidden = true;
  setTitle("Sent · ");
  if (receipt) {
    $("main").innerHTML = receipt;
    $("main h1").focus();
  } else {
    // The server took the answer, but its reply was lost: the form itself shows what was sent.
    $("#ended").replaceWith(element("p", { className: "banner good", role: "status" }, "Sent"));
  }
  setTimeout(() => window.close(), 900);
}

function dismiss() {
  finish();
  setTitle("Read · ");
  window.close();
}

async function deliver(button) {
  if (!(await uploadsSucceeded())) {
    return { errors: [{ message: "A picture could not be attached. Check, then send again." }] };
  }
  const body = new FormData(form);
  body.set("status", button.value);
  body.set("tab", tab);
  try {
    const response = await post("./", body);
    return response.status === 413 ? { errors: [{ message: TOO_LARGE }] } : await response.json();
  } catch {
    return { errors: [{ message: FAILED }] };
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (live.sending || live.finished || event.submitter?.name !== "status") return;
  live.sending = true;
  say("Sending…");
  const reply = await deliver(event.submitter);
  live.sending = false;
  say("");
  if ("notice" in form.dataset) return dismiss();
  const state = reply.state ?? live.state;
  if (reply.receipt || state?.winner === tab) return showSent(reply.receipt);
  showErrors(state?.ending ? [] : reply.errors);
  if (state) apply(state);
});

form.addEventListener("won", () => showSent());

onClick("#errors a", (link, event) => {
  event.preventDefault();
  const field = $(`[data-field="${link.hash.slice(1)}"]`);
  field.scrollIntoView();
  $("[name]", field).focus({ preventScroll: true });
});
