// Questions that are settled one by one, from this page or by the agent.

import { $, $$, form } from "./dom.js";

form.addEventListener("state", ({ detail: state }) => {
  for (const piece of $$("[data-piece]")) {
    const settlement = state.settled[piece.dataset.piece];
    if (!settlement || piece.disabled) continue;
    piece.disabled = true;
    $(".settled", piece).textContent = settlement;
  }
  if ($("#remaining")) $("#remaining").textContent = state.remaining;
});
