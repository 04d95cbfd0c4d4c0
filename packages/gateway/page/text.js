// Numbers, times and stored text, as the page words them.
import { html } from "./view.js";

/** @param {string} text @param {number} most */
export const shorten = (text, most = 120) => (text.length > most ? `${text.slice(0, most)}…` : text);

/** @param {number} count */
export const number = (count) => count.toLocaleString("en");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7_200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3_600)} h`;
}

/** @param {string | number} when */
export const dated = (when) => new Date(when).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

/** With its date, unless that is today. @param {string | number} when */
export function moment(when) {
  const time = new Date(when);
  const isToday = time.toDateString() === new Date().toDateString();
  return isToday ? time.toLocaleTimeString() : dated(when);
}

/** @param {string} control */
const escaped = (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * Keeps right-to-left text from reordering its neighbours. A control character could end the isolation, so it is spelt out.
 * @param {string} text
 */
export const isolated = (text) => html`<bdi>${text.replace(/\p{Bidi_Control}/gu, escaped)}</bdi>`;
