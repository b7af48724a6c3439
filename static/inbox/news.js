// What every tab on the inbox does with the list: it counts, alerts, and says that it is awake.

const root = new URL("../", import.meta.url);
const MOST_NOTIFICATIONS = 3;
const listed = new Set();

/** The browser's storage is shared by the inbox's tabs. It can be switched off. */
export function stored(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(key, JSON.stringify(value));
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

export function chime() {
  const audio = new AudioContext();
  const [tone, volume] = [audio.createOscillator(), audio.createGain()];
  tone.frequency.value = 880;
  volume.gain.setValueAtTime(0.2, audio.currentTime);
  volume.gain.exponentialRampToValueAtTime(0.001, audio.currentTime + 0.5);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  setTimeout(() => audio.close(), 700);
}

function notify(title, body, tag) {
  if (window.Notification?.permission !== "granted") return;
  try {
    // It only brings this tab forward: moving it to the request could drop what is being typed.
    new Notification(title, { body, tag }).onclick = () => window.focus();
  } catch {
    // Phones allow notifications only from a service worker.
  }
}

let alerted = [];

function alertAbout(waiting) {
  alerted = stored("alerted") ?? alerted;
  const announced = waiting.filter((request) => request.is_announced);
  const fresh = announced.filter(({ id }) => !alerted.includes(id) && !location.pathname.includes(id));
  alerted = announced.map(({ id }) => id);
  stored("alerted", alerted);
  if (!fresh.length) return;
  if (stored("sound")) chime();
  if (fresh.length > MOST_NOTIFICATIONS) notify("Inbox", `${waiting.length} requests are waiting`, "many");
  else fresh.forEach(({ asker, title, id }) => notify(asker, title, id));
}

export function hear({ waiting }) {
  const count = waiting.length ? `(${waiting.length})` : "";
  const title = document.querySelector("title");
  title.dataset.count = count;
  document.title = `${count} ${document.title.replace(/^\(\d+\) /, "")}`;
  const counter = document.querySelector("#waiting-count");
  if (counter) counter.textContent = count;
  const arrived = waiting.map(({ id }) => id).filter((id) => !listed.has(id));
  arrived.forEach((id) => listed.add(id));
  if (arrived.length) fetch(new URL("shown", root), { method: "POST", body: arrived.join(" ") }).catch(() => {});
  alertAbout(waiting);
}

/** Follow the list, for a tab that has no request's stream to get it from. */
export function watch(onList = () => {}) {
  const status = document.querySelector("#inbox-status") ?? {};
  const stream = new EventSource(new URL("events", root));
  const again = (milliseconds) => {
    stream.close();
    setTimeout(watch, milliseconds, onList);
  };
  stream.addEventListener("inbox", ({ data }) => {
    const list = JSON.parse(data);
    status.textContent = "";
    hear(list);
    onList(list);
  });
  stream.addEventListener("turn", ({ data }) => again(Number(data)));
  stream.onerror = () => {
    status.textContent = "Disconnected: this may be out of date";
    again(1000);
  };
}
