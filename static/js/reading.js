// Copying code, and looking closely at a screenshot.

import { $, $$, copy, element, onClick, sourceOf } from "./dom.js";

for (const block of $$("[data-copy]")) {
  block.prepend(element("button", { type: "button", className: "small copy" }, "Copy"));
}

onClick(".copy", (button) => {
  copy(button, sourceOf($("code", button.closest("[data-copy]"))));
});

onClick("a.zoom", (link, event) => {
  event.preventDefault();
  const close = element("button", { type: "button" }, "Close");
  const dialog = element("dialog", { ariaLabel: "Screenshot at full size" }, close);
  dialog.append(element("img", { src: link.href, alt: $("img", link.parentElement).alt }));
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
});
