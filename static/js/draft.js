// Keeps the server's copy of the draft current. Only changed controls are sent, so that two
// open tabs do not overwrite each other's other fields.

import { form, post, say } from "./dom.js";

const KEEPALIVE_CHARACTERS = 15000; // browsers allow 64 KB for requests that outlive the page
const unsaved = new Set();
let saving = false;

function request(names) {
  const entries = new FormData(form);
  const body = JSON.stringify(Object.fromEntries(names.map((name) => [name, entries.getAll(name)])));
  return post("draft", body, { keepalive: body.length < KEEPALIVE_CHARACTERS });
}

export async function saveDraft() {
  if (saving || !unsaved.size) return;
  const names = [...unsaved];
  unsaved.clear();
  saving = true;
  const saved = await request(names).then((response) => response.ok, () => false);
  saving = false;
  if (!saved) names.forEach((name) => unsaved.add(name));
  say(!saved ? "Draft not saved" : unsaved.size ? "" : "Draft saved");
  if (saved) saveDraft();
}

form.addEventListener("input", ({ target }) => {
  if (!target.name || !target.closest(".field")) return;
  // For a secret, only the fact that someone is typing goes out, which keeps the deadline away.
  unsaved.add(target.matches("[data-private]") ? "typing" : target.name);
  saveDraft();
});

addEventListener("pagehide", () => unsaved.size && request([...unsaved]).catch(() => {}));
