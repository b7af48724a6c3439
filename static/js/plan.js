// A rendered plan: its outline, and comments on selected text or on a block.

import { commentNamed, setSelection } from "./comments.js";
import { $, $$, element, onClick } from "./dom.js";

const OUTLINE_HEADINGS = 4;
const button = element("button", { type: "button", id: "comment-on-selection", className: "small", hidden: true }, "Comment");
let chosen = null; // the plan, its first and last lines, and any text that is selected

const blockOf = (node) => (node instanceof Element ? node : node.parentElement).closest(".plan [data-first]");

function offer(choice, box) {
  $(".plan .chosen")?.classList.remove("chosen");
  chosen = choice;
  button.hidden = !choice;
  if (!choice) return;
  const frame = choice.plan.parentElement;
  const origin = frame.getBoundingClientRect();
  if (button.parentElement !== frame) choice.plan.after(button);
  button.style.top = `${box.bottom - origin.top + 4}px`;
  button.style.left = `${Math.max(0, Math.min(box.right - origin.left - 40, origin.width - 100))}px`;
}

function selectedChoice() {
  const selection = getSelection();
  const text = selection.toString().trim();
  if (!text || document.activeElement.matches("textarea")) return null;
  const range = selection.getRangeAt(0);
  const start = blockOf(range.startContainer);
  if (!start || range.startContainer.parentElement.closest(".comment")) return null;
  const plan = start.closest(".plan");
  // A triple click ends at the very start of the next block, which holds none of the text.
  const hasText = (node) => range.intersectsNode(node) && !(node === range.endContainer && !range.endOffset);
  let end = start;
  const walker = document.createTreeWalker(plan, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.data.trim() && hasText(node)) end = blockOf(node) ?? end;
  }
  return { plan, text, first: start.dataset.first, last: Math.max(start.dataset.first, end.dataset.last), range };
}

document.addEventListener("selectionchange", () => {
  const choice = selectedChoice();
  if (choice) offer(choice, [...choice.range.getClientRects()].at(-1));
  else if (chosen?.text) offer(null);
});

onClick("body", (_, { target, clientX }) => {
  if (target === button || selectedChoice()) return;
  const block = target.closest("a, button, .comment") ? null : blockOf(target);
  if (!block || block.matches(".chosen")) return offer(null);
  const { first, last } = block.dataset;
  offer({ plan: block.closest(".plan"), text: "", first, last }, { bottom: block.getBoundingClientRect().bottom, right: clientX });
  block.classList.add("chosen");
});

// Pressing the button must not clear the selection that it is about.
button.addEventListener("pointerdown", (event) => event.preventDefault());
button.addEventListener("click", () => {
  const { plan, text, first, last } = chosen;
  const lines = `${plan.closest(".subject").dataset.comments}-${first}_${last}`;
  const name = text ? `${lines}_${Math.floor(Math.random() * 1e8)}` : lines;
  const textarea = commentNamed(name);
  if (text) setSelection(textarea, text);
  offer(null);
  textarea.focus();
});

function outline(plan, number) {
  const headings = $$("h2, h3, h4", plan);
  if (headings.length < OUTLINE_HEADINGS) return;
  const entries = headings.map((heading, index) => {
    heading.id = `plan-${number}-heading-${index}`;
    const link = element("a", { href: `#${heading.id}`, dir: "auto" }, heading.textContent);
    return element("li", { className: `under-${heading.localName}` }, link);
  });
  const list = element("details", { open: innerWidth > 900 }, element("summary", {}, "Outline"), element("ul", {}, ...entries));
  plan.before(element("nav", { className: "outline", ariaLabel: `Outline ${number + 1}` }, list));
}

$$(".plan").forEach(outline);
