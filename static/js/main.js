import "./aim.js";
import { $$ } from "./dom.js";
import "./changes.js";
import "./draft.js";
import "./files.js";
import "./inputs.js";
import "./keys.js";
import "./questions.js";
import "./plan.js";
import "./reading.js";
import "./rescue.js";
import "./review.js";
import "./rows.js";
import "./send.js";

document.documentElement.classList.add("scripted");
for (const output of $$(".terminal pre")) output.scrollTop = output.scrollHeight;
