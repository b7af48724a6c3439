// Follows the request on the server: its state, and the countdown.

import { $, form, onClick, post } from "./dom.js";

const SILENCE_MILLISECONDS = 45000; // the server speaks every 20 s
const PROBE_MILLISECONDS = 5000;
// A notice stays readable whatever becomes of its agent. Only its withdrawal is news.
const isNotice = "notice" in form.dataset;
const timer = $("[role=timer]");
let deadline = null;
let stream;
let watchdog;
let retries = 0;
let isFinished = false;

function tick() {
  if (!timer || deadline === null) return;
  const left = Math.max(0, Math.round((deadline - Date.now()) / 1000));
  const ticking = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  timer.textContent = left > 3600 ? `About ${Math.round(left / 3600)} h` : ticking;
  timer.classList.toggle("soon", left <= 60);
}

function hangUp() {
  stream?.close();
  clearTimeout(watchdog);
}

function unfollow() {
  isFinished = true;
  hangUp();
  form.dispatchEvent(new Event("unfollowed"));
}

/** Pass on a state that has just come from the server. */
export function announce(state) {
  if (isFinished) return;
  if (state.finished) unfollow();
  if (isNotice && !state.is_withdrawn) return;
  deadline = state.seconds_left === null ? null : Date.now() + state.seconds_left * 1000;
  $("#more-time")?.toggleAttribute("hidden", !state.can_extend);
  tick();
  form.dispatchEvent(new CustomEvent("state", { detail: state }));
}

/** Ask for the state, and announce either it or that the server cannot be reached. */
export async function probe() {
  const state = await fetch("state", { signal: AbortSignal.timeout(PROBE_MILLISECONDS) })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  if (state) announce(state);
  else if (isNotice) unfollow();
  else if (!isFinished) form.dispatchEvent(new Event("disconnected"));
}

function listenAgainIn(milliseconds) {
  hangUp();
  watchdog = setTimeout(listen, milliseconds);
}

function onLoss() {
  if (isFinished) return;
  listenAgainIn(Math.min(10000, 500 * ++retries));
  probe();
}

function expectNews() {
  clearTimeout(watchdog);
  watchdog = setTimeout(onLoss, SILENCE_MILLISECONDS);
}

function listen() {
  if (isFinished) return;
  stream = new EventSource("events");
  expectNews();
  stream.onerror = onLoss;
  stream.addEventListener("turn", ({ data }) => listenAgainIn(Number(data)));
  stream.addEventListener("inbox", ({ data }) => {
    form.dispatchEvent(new CustomEvent("inbox", { detail: JSON.parse(data) }));
  });
  stream.onmessage = (event) => {
    const state = JSON.parse(event.data);
    retries = 0;
    // With `poll`, other tabs hold every connection that the browser can spare for this port.
    if (state.poll) listenAgainIn(1000);
    else expectNews();
    announce(state);
  };
}

onClick("#more-time", (_, event) => {
  event.preventDefault();
  post("more-time").catch(probe);
});

if ($("#ended").hidden) {
  listen();
  for (const type of ["offline", "online"]) addEventListener(type, onLoss);
}
setInterval(tick, 500);
