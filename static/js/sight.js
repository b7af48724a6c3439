// What the person can see, between the sticky bars, and the keys that scroll it.

import { $ } from "./dom.js";

const LINE_PIXELS = 40;

function visibleBand() {
  const top = Math.max(0, $(".masthead").getBoundingClientRect().bottom);
  const bottom = Math.min(innerHeight, $(".action-bar")?.getBoundingClientRect().top ?? innerHeight);
  return { top, bottom };
}

export function bandHeight() {
  const { top, bottom } = visibleBand();
  return bottom - top;
}

export function visibleHeight(node) {
  const band = visibleBand();
  const box = node.getBoundingClientRect();
  return Math.max(0, Math.min(box.bottom, band.bottom) - Math.max(box.top, band.top));
}

export function isInView(node) {
  if (node.closest(".masthead, .action-bar, dialog")) return true;
  return visibleHeight(node) > Math.min(node.offsetHeight, LINE_PIXELS) / 2;
}

/** Return how far a key scrolls the page, or 0 if it is not a scroll key. */
export function scrollDistance({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey) return 0;
  const screen = bandHeight() * 0.9;
  const whole = document.documentElement.scrollHeight;
  const distances = {
    ArrowDown: LINE_PIXELS,
    ArrowUp: -LINE_PIXELS,
    PageDown: screen,
    PageUp: -screen,
    End: whole,
    Home: -whole,
    " ": shiftKey ? -screen : screen,
  };
  return distances[key] ?? 0;
}
