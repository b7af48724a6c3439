// Shows what an edit has changed, line by line, as it is typed.

import { $, $$, changed, element, onClick, onEntry } from "./dom.js";

const MOST_COMPARISONS = 4_000_000; // beyond this, the whole changed stretch is shown as replaced

/** Return [kind, number, text] for each line that was removed or added, by longest common subsequence. */
function changes(before, after) {
  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  [before, after] = [before.slice(start), after.slice(start)];
  while (before.length && after.length && before.at(-1) === after.at(-1)) {
    before.pop();
    after.pop();
  }
  const width = after.length + 1;
  const isSmall = before.length * after.length <= MOST_COMPARISONS;
  const common = new Uint32Array(isSmall ? (before.length + 1) * width : 0);
  const at = (i, j) => common[i * width + j] ?? 0;
  for (let i = before.length - 1; isSmall && i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      const same = before[i] === after[j];
      common[i * width + j] = same ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const found = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    if (before[i] === after[j]) [i, j] = [i + 1, j + 1];
    else if (i < before.length && (j === after.length || at(i + 1, j) >= at(i, j + 1))) {
      found.push(["removed", start + i + 1, before[i++]]);
    } else found.push(["added", start + j + 1, after[j++]]);
  }
  return found;
}

const originalOf = (editor) => editor.dataset.original ?? editor.defaultValue;

function show(editor) {
  const original = originalOf(editor).split("\n");
  const rows = changes(original, editor.value.split("\n")).map(([kind, number, text]) =>
    element("div", { className: `row ${kind}` }, element("span", { className: "at" }, number), element("code", {}, text)),
  );
  const preview = $(".changes", editor.closest(".field"));
  preview.hidden = !rows.length;
  editor.closest(".verdict")?.classList.toggle("edited", rows.length > 0);
  $(".code", preview).replaceChildren(...rows.slice(0, 2000));
}

onEntry((control) => control.matches(".editor") && show(control));
$$(".editor[data-original]").forEach(show);

onClick("[data-undo-edit]", (button) => {
  const editor = $(".editor", button.closest(".field"));
  editor.focus();
  editor.select();
  // As typing, so that the browser's own undo can bring the edit back.
  if (document.execCommand("insertText", false, originalOf(editor))) return;
  editor.value = originalOf(editor);
  changed(editor);
});
