// The warning at the top, and the word beside the title. Each part of the page has one line there.
import { byId, element, setChildren, setText } from "./dom.js";

/** @type {Map<string, string>} */
const texts = new Map();
/** @type {Map<string, HTMLElement>} */
const lines = new Map();
const states = { changes: "connecting", status: "" };

/** @param {string} part @param {string} text Empty once it is over. */
export function warn(part, text) {
  texts.set(part, text);
  const shown = new Set([...texts.values()].filter(Boolean));
  for (const known of lines.keys()) if (!shown.has(known)) lines.delete(known);
  for (const each of shown) if (!lines.has(each)) lines.set(each, element("p", "", each));
  setChildren(byId("warnings"), [...lines.values()]);
}

/** @param {keyof typeof states} part @param {string} state What `status` says, if anything, wins. */
export function setState(part, state) {
  states[part] = state;
  setText(byId("connection"), states.status || states.changes);
}
