// Questions that are settled one by one: from this page, by someone else, or by the agent.

import { $, $$, form } from "./dom.js";
import { write } from "./entries.js";

form.addEventListener("state", ({ detail: state }) => {
  for (const question of $$("[data-question]")) {
    const settlement = state.settled[question.dataset.question];
    if (!settlement) continue;
    const line = $(".settled", question);
    if (line.textContent !== settlement) line.textContent = settlement;
    if (question.disabled) continue;
    question.disabled = true;
    // The controls show the answer that counts. The line quotes a draft that differs from it.
    for (const { dataset } of $$("[data-field]", question)) write(dataset.field, state.settled_entries[dataset.field]);
  }
  if ($("#remaining")) $("#remaining").textContent = state.remaining;
});
