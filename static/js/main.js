import { $$, form, isShown } from "./dom.js";
import "./changes.js";
import "./comments.js";
import "./draft.js";
import "./inputs.js";
import "./keys.js";
import "./pieces.js";
import "./reading.js";
import "./rescue.js";
import "./review.js";
import "./send.js";

document.documentElement.classList.add("scripted");
for (const output of $$(".terminal pre")) output.scrollTop = output.scrollHeight;

if (document.activeElement === document.body) {
  const controls = $$(".field :is([name], .option > input):enabled", form);
  const first = controls.find(isShown);
  const chosen = controls.find((control) => control.name === first?.name && control.checked);
  // The question is read first, so the page stays at its top.
  (chosen ?? first)?.focus({ preventScroll: true });
}
