/**
 * The page is a function of its state. Code that changes the state calls `redraw`, and Preact changes what differs.
 * Strings become text nodes, so nothing that is stored is ever read as HTML.
 */
import htm from "./modules/htm.js";
import { h, render } from "./modules/preact.js";

/** @typedef {import("./modules/preact.js").ComponentChild} View */

export const html = htm.bind(h);

/** @type {() => View} */
let root = () => null;
let isDue = false;

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    render(root(), document.body);
  });
}

/** @param {() => View} page */
export function mount(page) {
  root = page;
  redraw();
}

/**
 * An input's `onInput`.
 * @param {(text: string) => void} keep
 */
export const typing = (keep) => (/** @type {{ currentTarget: HTMLInputElement }} */ event) => {
  keep(event.currentTarget.value);
  redraw();
};

/**
 * A handler that takes the place of what the browser would do.
 * @param {() => unknown} act
 */
export const instead = (act) => (/** @type {Event} */ event) => {
  event.preventDefault();
  act();
};
