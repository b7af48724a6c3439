// "Copy my answer": what was entered, as Markdown for the chat. It needs no server.

import { $, $$, copy, form, isShown, onClick } from "./dom.js";

let atRisk = false;

function entered(field) {
  const controls = $$(`[name="${field.dataset.field}"]:not([data-private])`, field);
  return controls.flatMap((control) => {
    if (control.matches(".option > input")) {
      return control.checked ? [`- ${control.labels[0].textContent.trim()}`] : [];
    }
    if (control.type === "checkbox") return control.checked ? ["Yes"] : [];
    if (!control.value) return [];
    return [control.selectedOptions?.[0].text ?? control.value];
  });
}

function answerAsMarkdown() {
  const sections = $$("[data-field]", form)
    .filter((field) => isShown(field) || field.matches(".comment"))
    .map((field) => [$(".label", field).textContent, entered(field).join("\n")])
    .filter(([, text]) => text)
    .map(([label, text]) => `**${label}**\n\n${text}`);
  return [`## ${$("h1").textContent}`, ...sections].join("\n\n") + "\n";
}

form.addEventListener("input", () => (atRisk = true));

onClick("#copy-answer", async (button) => {
  if (await copy(button, answerAsMarkdown())) atRisk = false;
});

// Once the agent has gone, this tab may hold the only copy.
addEventListener("beforeunload", (event) => {
  if (atRisk && $("#ended")?.hidden === false) event.preventDefault();
});
