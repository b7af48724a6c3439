// The form's controls by name: what each holds, and which of them the person has filled in.

import { commentNamed } from "./comments.js";
import { $, $$, form } from "./dom.js";

const touched = new Set(form.dataset.drafted.split(" ").filter(Boolean));

export const controlsNamed = (name) => $$(`[name="${CSS.escape(name)}"]`, form);
const isTicked = (control) => control.matches("[type=radio], [type=checkbox]");

export function read(name) {
  const sent = controlsNamed(name).filter((control) => !isTicked(control) || control.checked);
  return sent.map((control) => control.value);
}

/** Show entries that came from the server. This is not input, so it is not saved again. */
export function write(name, texts) {
  if (texts.join("")) commentNamed(name);
  const controls = controlsNamed(name);
  for (const control of controls) {
    if (isTicked(control)) control.checked = texts.includes(control.value);
    else if (control.value !== texts.join("")) control.value = texts.join("");
  }
  touched.add(name);
  controls[0]?.dispatchEvent(new Event("written", { bubbles: true }));
}

export function holds(name, texts) {
  const normal = (some) => JSON.stringify(some.filter(Boolean).map((text) => text.replace(/\r\n?/g, "\n")));
  return normal(read(name)) === normal(texts);
}

/** Return the names of what the person has entered and could still send. */
export function enteredNames() {
  const names = [...touched].filter((name) => {
    const [control] = controlsNamed(name);
    if (!control?.matches(":enabled:not([type=hidden])")) return false;
    return read(name).join("").trim() || control.defaultChecked;
  });
  return $("#pictures li") ? [...names, "picture"] : names;
}

form.addEventListener("input", ({ target }) => target.name && target.closest(".field") && touched.add(target.name), true);
