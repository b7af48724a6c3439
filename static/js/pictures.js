// Pasted, dropped and picked pictures. Each goes to the server at once, as part of the draft.

import { $, $$, onClick, say } from "./dom.js";

const area = $("#pictures");
const picker = $("#attachments");
const problems = $("#picture-problems");
const uploading = new Set();
let queue = Promise.resolve();

/** Wait for the uploads that are under way, and tell whether they all worked. */
export async function uploadsSucceeded() {
  const results = await Promise.all(uploading);
  await queue; // and for the removals
  return results.every(Boolean);
}

async function upload(file) {
  const { name, problem } = await fetch("pictures", { method: "POST", body: file })
    .then((response) => (response.status === 413 ? { problem: "is too large" } : response.json()))
    .catch(() => ({ problem: "could not be uploaded" }));
  if (problem) {
    problems.append(`${file.name || "The picture"} ${problem}. `);
    return false;
  }
  const preview = $("template", area).content.cloneNode(true);
  $("img", preview).src = `pictures/${name}`;
  for (const input of $$("input", preview)) input.value = name;
  $("ul", area).append(preview);
  say("Picture attached");
  return true;
}

function attach(files) {
  problems.textContent = "";
  for (const file of files) {
    const job = (queue = queue.then(() => upload(file)));
    uploading.add(job);
    job.then(() => uploading.delete(job));
  }
}

function attachPicked() {
  attach([...picker.files]);
  picker.value = "";
}

// Even a form without pictures takes the drop: the browser would leave the page for the file.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type !== "drop") return;
    if (area) attach(event.dataTransfer.files);
    else problems.textContent = "This request takes no attachments.";
  });
}

if (area) {
  picker.addEventListener("change", attachPicked);
  attachPicked(); // over a slow link, the picker works before this script does
  addEventListener("paste", ({ clipboardData }) => {
    // Spreadsheets put a picture of the cells beside their text; only the text is meant.
    const isRichText = ["text/plain", "text/html"].every((t) => clipboardData.types.includes(t));
    if (clipboardData.files.length && !isRichText) attach(clipboardData.files);
  });
  onClick("[data-remove]", (button) => {
    const preview = button.closest("li");
    const address = $("img", preview).src;
    queue = queue.then(() => fetch(address, { method: "DELETE" })).catch(() => {});
    preview.remove();
    picker.focus();
  });
}
