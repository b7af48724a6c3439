// Words that only this tab holds: the warning before leaving, and "Copy my answer".

import { $, $$, copy, form, isShown, onClick } from "./dom.js";
import { isOnlyHere } from "./draft.js";
import { enteredNames } from "./entries.js";
import { isAnsweredHere, known } from "./status.js";

let isCopied = false;

function valuesOf(field) {
  const controls = $$(`[name="${field.dataset.field}"]:not([data-private])`, field);
  return controls.flatMap((control) => {
    if (control.matches(".option > input")) {
      return control.checked ? [`- ${control.labels[0].textContent.trim()}`] : [];
    }
    if (control.type === "checkbox") return [control.checked ? "Yes" : "No"];
    if (!control.value) return [];
    return [control.selectedOptions?.[0].text ?? control.value];
  });
}

function section(field) {
  const text = valuesOf(field).join("\n");
  if (!text) return "";
  const item = field.parentElement.closest(".verdict");
  const label = [item, field].filter(Boolean).map((part) => $(".label", part).textContent);
  const line = field.dataset.quote ?? "";
  return [`**${label.join(", ")}**`, line.trim() && line.replace(/^/gm, "> "), text].filter(Boolean).join("\n\n");
}

/** Return what was entered, as Markdown for the chat. It needs no server. */
function answerAsMarkdown() {
  const entered = enteredNames();
  const fields = $$("[data-field]", form).filter((field) => isShown(field) || entered.includes(field.dataset.field));
  const pictures = $$("#pictures li").length;
  const attached = pictures ? `**Pictures**\n\n${pictures} attached on the page, and not copied` : "";
  return [`## ${$("h1").textContent}`, ...fields.map(section), attached].filter(Boolean).join("\n\n") + "\n";
}

form.addEventListener("input", () => (isCopied = false));

onClick("#copy-answer", async (button) => {
  isCopied = await copy(button, answerAsMarkdown());
});

addEventListener("beforeunload", (event) => {
  if (isCopied || !form.isConnected || isAnsweredHere() || !enteredNames().length) return;
  if (!$("#ended").hidden || known.isSending || isOnlyHere()) event.preventDefault();
});
