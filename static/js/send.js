// Sends the form without leaving the page, so that a failure loses nothing.

import { $, $$, element, form, isShown, isTextBox, onClick, post, say } from "./dom.js";
import { writerFields } from "./draft.js";
import { uploadsSucceeded } from "./fields.js";
import {
  announce,
  closeForm,
  isAccepted,
  known,
  moveOn,
  probe,
  setTitle,
  showStatus,
} from "./status.js";

const FAILED = "Your answer did not get through. It is still here: try again.";
const TOO_LARGE = "Your answer is too large to send. Shorten it and try again.";
const NO_PICTURE = "A picture could not be attached. Check, then send again.";
const summary = $("#errors");
const unsent = $("#unsent");
let isStillTyping = false; // the person has used a box since they pressed the button

/**
 * Move to the server's reply, unless the person has gone on typing, and would lose the rest.
 * @param {HTMLElement} message
 */
function bringUp(message) {
  if (!isTextBox(document.activeElement) || !isStillTyping) message.focus();
}

/** @param {HTMLElement} field @param {string} message */
function showError(field, message) {
  field.classList.toggle("invalid", Boolean(message));
  $(".error", field).textContent = message;
  const control = $(`[id="${field.dataset.field}"][name]`, field);
  if (control) control.ariaInvalid = message ? "true" : null;
}

/** @param {FieldError[]} errors */
function showErrors(errors) {
  for (const field of $$("[data-field]")) {
    showError(field, errors.find((error) => error.field === field.dataset.field)?.message ?? "");
  }
  const items = errors.map(({ field, label, message }) => {
    const link = element("a", { href: `#${field}` }, element("bdi", {}, label), `: ${message}`);
    return element("li", {}, field ? link : message);
  });
  $("ul", summary).replaceChildren(...items);
  summary.hidden = !errors.length;
  setTitle(errors.length ? "Error" : "");
  if (errors.length) bringUp(summary);
}

/** @param {string} question */
function askFirst(question) {
  showErrors([]);
  unsent.innerHTML = question;
  unsent.hidden = false;
  bringUp(unsent);
}

function dismiss() {
  closeForm();
  setTitle("Read");
  moveOn(0);
}

/**
 * Return the server's reply, or null if none came.
 * @param {HTMLButtonElement} button @returns {Promise<SendReply>}
 */
async function deliver(button) {
  if (!(await uploadsSucceeded())) return { errors: [{ message: NO_PICTURE }] };
  const attempt = crypto.getRandomValues(new Uint32Array(2)).join("-");
  known.attempts = [attempt, ...known.attempts];
  known.hasChangedSinceSending = false;
  const body = new FormData(form);
  for (const name of ["tab", "seen"]) body.delete(name);
  const added = [["status", button.value], ["attempt", attempt], ...writerFields()];
  for (const [name, value] of added) body.append(name, value);
  try {
    const response = await post(button.getAttribute("formaction") ?? "./", body);
    return response.status === 413 ? { errors: [{ message: TOO_LARGE }] } : await response.json();
  } catch {
    return null;
  }
}

/** With no reply, only the server's state can tell whether the answer arrived. */
async function findOut() {
  known.isUnconfirmed = true;
  await probe();
  const hasArrived = isAccepted() && known.state.accepted === known.attempts[0];
  return { errors: known.isConnected && !hasArrived ? [{ message: FAILED }] : [] };
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (event.submitter);
  const isOver = known.state?.ending || !known.isConnected || $(".actions").hidden;
  if (known.isSending || isOver || !button?.matches("[name=status], #detour")) return;
  known.isSending = true;
  isStillTyping = false;
  unsent.hidden = true;
  say(button.id === "detour" ? "Opening…" : "Sending…");
  let reply = await deliver(button);
  if ("notice" in form.dataset) return dismiss();
  reply ??= await findOut();
  if (reply.state) announce(reply.state);
  known.isSending = false;
  say("");
  if (reply.location) location.assign(reply.location);
  // The receipt would take the place of anything that was typed while the answer was on its way.
  if (reply.receipt && !known.hasChangedSinceSending) {
    $("main").innerHTML = reply.receipt;
    $("main h1").focus();
  } else if (!known.state?.ending) {
    if (reply.question) askFirst(reply.question);
    else showErrors(reply.errors);
  }
  showStatus();
});

/**
 * An error goes when its field is changed, or is no longer shown. The next send checks it again.
 * @param {Control} control
 */
function dropErrorsAbout(control) {
  if (summary.hidden) return;
  for (const field of $$(".field.invalid")) {
    const isSettled = field.contains(control) || !isShown(field) || isEmptyAnswer(field);
    if (!isSettled) continue;
    showError(field, "");
    $(`a[href="#${field.dataset.field}"]`, summary)?.parentElement.remove();
  }
  for (const general of $$("li:not(:has(a))", summary)) general.remove();
  summary.hidden = !$("li", summary);
  if (summary.hidden) setTitle("");
}

/**
 * "Choose an option or write a note" stands at the first field, and any entry corrects it.
 * @param {HTMLElement} field
 */
function isEmptyAnswer(field) {
  const error = $(".error", field).textContent;
  return $$("[data-empty-error]").some(({ dataset }) => dataset.emptyError === error);
}

for (const type of ["input", "focusin"]) form.addEventListener(type, () => (isStillTyping = true));
form.addEventListener("input", ({ target }) => target.name && dropErrorsAbout(target));

// The question is about what the form held when it was asked.
form.addEventListener("input", () => (unsent.hidden = true));
unsent.addEventListener(
  "keydown",
  ({ key }) => key === "Escape" && $("[data-keep-editing]").click(),
);
onClick("[data-keep-editing]", () => {
  unsent.hidden = true;
  $(".actions").focus();
});

onClick("#errors a", (link, event) => {
  event.preventDefault();
  const field = $(`[data-field="${link.hash.slice(1)}"]`);
  field.closest("details")?.toggleAttribute("open", true);
  field.scrollIntoView();
  $("[name]", field).focus({ preventScroll: true });
});
