// Questions that are settled one by one: from this page, by someone else, or by the agent.

import { $, $$, form } from "./dom.js";
import { write } from "./entries.js";

form.addEventListener("state", ({ detail: state }) => {
  for (const piece of $$("[data-piece]")) {
    const settlement = state.settled[piece.dataset.piece];
    if (!settlement) continue;
    const line = $(".settled", piece);
    if (line.textContent !== settlement) line.textContent = settlement;
    if (piece.disabled) continue;
    piece.disabled = true;
    // The controls show the answer that counts. The line quotes a draft that differs from it.
    for (const { dataset } of $$("[data-field]", piece)) write(dataset.field, state.settledEntries[dataset.field]);
  }
  if ($("#remaining")) $("#remaining").textContent = state.remaining;
});
