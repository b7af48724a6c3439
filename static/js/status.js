// The rule that the page says only what it knows: sent, not sent, awaiting collection, or unknown.

import { $, $$, element, form, isTextBox, unsay } from "./dom.js";
import { isUnconfirmed } from "./draft.js";
import { controlsNamed, enteredNames, holds, read } from "./entries.js";

const FIND_OUT = "To find out, look at the agent's chat, or run: human-intervention-mcp history";
const DISCONNECTED =
  "This page has lost its connection, so it cannot tell whether the request is still open. " +
  "What you entered is still here.";
const NO_LONGER_SAVED = "What you type here from now on is not saved.";
const ONLY_HERE = "Your latest words are not saved for next time, so copy them.";
const TYPED_LATE = "What you changed after sending was not sent.";
const UNCONFIRMED = `It could not be confirmed whether your answer arrived. ${FIND_OUT}`;
const COLLECTION_UNKNOWN = {
  tone: "warn",
  title: "Not confirmed",
  text: `This page has lost its connection, so it cannot tell whether the agent collected your answer. ${FIND_OUT}`,
};

const title = $("title").dataset.plain;

export function setTitle(prefix) {
  const count = $("title").dataset.count ?? ""; // the web inbox's
  document.title = `${count} ${prefix ? `${prefix} · ` : ""}${title}`;
}

/** Close the tab, unless the web inbox goes to its next request instead. */
export function moveOn(milliseconds) {
  const isOwnTab = form.dispatchEvent(new Event("done", { cancelable: true }));
  if (isOwnTab) setTimeout(() => window.close(), milliseconds);
}

/** `attempts` names this tab's posts. `isUnconfirmed` means that the last one got no reply. */
export const known = { state: null, isConnected: true, isSending: false, isUnconfirmed: false, hasChangedSinceSending: false, attempts: [] };

export const isAccepted = () => known.attempts.includes(known.state?.accepted);
export const isAnsweredHere = () => isAccepted() && known.state.ended_by_accepted;

function showDelivery() {
  const { delivery, finished } = known.state;
  const shown = finished || known.isConnected ? delivery : COLLECTION_UNKNOWN;
  if (!$("#delivery")) {
    // The server took the answer, but its reply was lost: the form itself shows what was sent.
    const parts = [element("h2"), element("p")];
    $("#ended").replaceWith(element("div", { id: "delivery", role: "status" }, ...parts));
  }
  const banner = $("#delivery");
  banner.className = `banner ${shown.tone}`;
  banner.firstElementChild.textContent = shown.title;
  const isLate = form.isConnected && known.hasChangedSinceSending;
  banner.lastElementChild.textContent = isLate ? `${TYPED_LATE} ${shown.text}` : shown.text;
  setTitle(shown.title);
  if (!isLate && shown.kind === "collected") moveOn(900);
}

/** Whether something that is entered here is missing from the answer, which another tab may have sent. */
function hasUnsentWords({ sent_entries: sent }) {
  const texts = Object.values(sent ?? {}).flat().map((text) => text.replace(/\r\n?/g, "\n"));
  const wasSent = (name) => {
    const isTyped = isTextBox(controlsNamed(name)[0] ?? form);
    if (!isTyped) return name !== "picture" && holds(name, sent?.[name] ?? []);
    return texts.some((text) => text.includes(read(name).join("")));
  };
  return !enteredNames().every(wasSent);
}

function warning() {
  const { state } = known;
  if (state?.ending) {
    const isPartlySent = Object.keys(state.settled).length > 0;
    if (!hasUnsentWords(state)) return [isPartlySent ? "Finished" : "Ended", `${state.ending} ${NO_LONGER_SAVED}`];
    const lost = isPartlySent ? "The rest of what you entered" : "What you entered here";
    // The web inbox can know that an answer was given, and not what it held.
    const verb = state.delivery && !isPartlySent && !state.sent_entries ? "may not have been" : "was not";
    return ["Not sent", `${state.ending} ${lost} ${verb} sent. ${isUnconfirmed() ? ONLY_HERE : NO_LONGER_SAVED}`];
  }
  if (known.isConnected) return ["", ""];
  return known.isUnconfirmed ? ["Not confirmed", UNCONFIRMED] : ["Disconnected", DISCONNECTED];
}

function showWarning() {
  const [prefix, message] = warning();
  const alert = $("#ended [role=alert]");
  $("#ended").hidden = !message;
  if (alert.textContent === message) return;
  alert.textContent = message;
  setTitle(prefix);
}

export function closeForm() {
  const parts = ".time, .clock, .progress, .actions, .footnotes, #unsent, #errors";
  for (const part of $$(parts)) part.hidden = true;
}

export function showStatus() {
  if (known.isSending) return; // news of the end may be about this tab's own answer
  for (const clock of $$(".time")) clock.hidden = !known.isConnected;
  for (const button of $$("button[name=status]")) button.disabled = !known.isConnected;
  if (known.state?.ending) closeForm();
  if (!known.isConnected && form.isConnected) $("#errors").hidden = true;
  if (isAnsweredHere()) showDelivery();
  else showWarning();
}

form.addEventListener("state", ({ detail: state }) => {
  Object.assign(known, { state, isConnected: true, isUnconfirmed: false });
  // The other listeners first disable the questions that this state has settled.
  queueMicrotask(showStatus);
});

form.addEventListener("disconnected", () => {
  known.isConnected = false;
  unsay("draft-saved");
  showStatus();
});

form.addEventListener("input", () => {
  known.hasChangedSinceSending = true;
  if (known.state?.ending) queueMicrotask(showStatus);
});
