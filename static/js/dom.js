// Small helpers that every other module shares.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const form = $("#answer");

export function element(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

export function onClick(selector, handler) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) handler(target, event);
  });
}

/** Tell the other modules about a change that a script made to a control. */
export const changed = (control) => control.dispatchEvent(new Event("input", { bubbles: true }));

export const isShown = (node) => node.getClientRects().length > 0;

/** Hear of each control that changes, whether the person or the server changed it. */
export function onEntry(handler) {
  for (const type of ["input", "written"]) form.addEventListener(type, ({ target }) => handler(target));
}

export const isTextBox = (target) => target.matches?.("textarea, [type=text], [type=password], [type=search]");

/** Return a block's text with the characters that are shown by name put back. */
export function sourceOf(code) {
  const clone = code.cloneNode(true);
  for (const mark of $$(".invisible", clone)) {
    const codePoint = parseInt(mark.textContent.replace("U+", ""), 16);
    mark.replaceWith(String.fromCodePoint(codePoint));
  }
  return clone.textContent;
}

export const post = (path, body, options) =>
  fetch(path, { method: "POST", body, headers: { Accept: "application/json" }, ...options });

/** Show a passing status. News of the draft never replaces a refusal, whose look is "warn". */
export function say(message, look = "") {
  const status = $("#status");
  if (!status || (look.startsWith("draft") && status.classList.contains("warn"))) return;
  if (status.textContent !== message) status.textContent = message;
  status.className = look;
}

export function unsay(look) {
  if ($("#status")?.classList.contains(look)) say("");
}

/** Copy text, and say on the button whether that worked. */
export async function copy(button, text) {
  let copied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Pages behind a plain-HTTP tunnel have no clipboard API.
    const scratch = element("textarea", { value: text });
    button.after(scratch);
    scratch.select();
    copied = document.execCommand("copy");
    scratch.remove();
  }
  button.dataset.label ??= button.textContent;
  button.textContent = copied ? "Copied" : "Could not copy";
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
  return copied;
}

export function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // It is switched off or full. Nothing depends on it alone.
  }
}
