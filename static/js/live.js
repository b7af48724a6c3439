// Follows the request on the server: the countdown, and how it ended.

import { $, $$, form, onClick, post } from "./dom.js";
import { saveDraft } from "./draft.js";

const LOST =
  "The connection to the agent was lost: it crashed, was killed, or a tunnel closed. " +
  "What you entered is still here.";
const title = document.title.replace(/^Error: /, "");
const timer = $("[role=timer]");
let deadline = null;
let stream;
let retries = 0;

/** `sending` holds back news of the end, which may be this tab's own answer. */
export const live = { sending: false, state: null, finished: false };
export const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
export const setTitle = (prefix) => (document.title = prefix + title);

function tick() {
  if (!timer || deadline === null) return;
  const left = Math.max(0, Math.round((deadline - Date.now()) / 1000));
  const [hours, minutes] = [Math.floor(left / 3600), Math.floor(left / 60) % 60];
  const padded = (part) => String(part).padStart(2, "0");
  timer.textContent = `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(left % 60)}`;
  timer.classList.toggle("soon", left <= 60);
}

function warn(message) {
  const alert = $("#ended [role=alert]");
  $("#ended").hidden = !message;
  if (alert.textContent === message) return;
  alert.textContent = message;
  setTitle(message ? "Not sent · " : "");
}

export function finish() {
  live.finished = true;
  stream?.close();
  for (const part of $$(".clock, #more-time, .progress, .actions, .shortcuts")) part.hidden = true;
}

export function apply(state) {
  live.state = state;
  if (live.finished) return;
  form.dispatchEvent(new CustomEvent("state", { detail: state }));
  if (state.ending) {
    stream?.close();
    if (live.sending) return;
    if (state.winner === tab) return form.dispatchEvent(new Event("won"));
    finish();
    warn(`${state.ending} What you entered here was not sent.`);
    return;
  }
  warn("");
  deadline = state.secondsLeft === null ? null : Date.now() + state.secondsLeft * 1000;
  $("#more-time")?.toggleAttribute("hidden", !state.canExtend);
  tick();
}

function listen() {
  if (live.finished) return;
  stream = new EventSource("events");
  stream.onopen = () => {
    retries = 0;
    saveDraft();
  };
  stream.onmessage = (event) => {
    const state = JSON.parse(event.data);
    apply(state);
    if (!state.poll) return;
    // Other tabs hold every connection that the browser can spare for this port.
    stream.close();
    setTimeout(listen, 1000);
  };
  stream.onerror = () => {
    stream.close();
    if (!live.finished && !live.sending) warn(LOST);
    setTimeout(listen, Math.min(10000, 500 * ++retries));
  };
}

onClick("#more-time", (_, event) => {
  event.preventDefault();
  post("more-time").catch(() => warn(LOST));
});

// A notice stays readable whatever becomes of the agent, so it has nothing to follow.
if (!$("#ended").hidden) finish();
else if (!("notice" in form.dataset)) listen();
setInterval(tick, 500);
