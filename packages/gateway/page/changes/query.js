// What the list is asked to show, as the form and the page's address spell it.

/**
 * A field that is not set is empty. `before` is a row's rank, and only older rows are shown.
 * @typedef {{ id: string, ns: string, when: string, from: string, until: string, before: string }} Query
 */

/** @type {Readonly<Query>} */
export const EVERYTHING = { id: "", ns: "", when: "", from: "", until: "", before: "" };

/** How far back a search goes if nobody says. It reads the oldest first, so a day of a busy feed would take minutes. */
export const USUAL_FROM = "2h";

/** @param {Query} query */
export const isLive = ({ id, from, until }) => !id && !from && !until;

/** @param {Query} query @returns {Query} */
export function completed(query) {
  const tidy = { ...query };
  for (const field of /** @type {(keyof Query)[]} */ (Object.keys(tidy))) tidy[field] = tidy[field].trim();
  // A collection that was typed as the condition is still plainly meant.
  if (!tidy.ns && /^[^\s[{]+$/.test(tidy.when)) return completed({ ...tidy, ns: tidy.when, when: "" });
  return isLive(tidy) ? { ...tidy, before: "" } : { ...tidy, from: tidy.from || USUAL_FROM };
}

/** @param {string} search */
export function queryIn(search) {
  const given = [...new URLSearchParams(search)].filter(([field]) => Object.hasOwn(EVERYTHING, field));
  return completed({ ...EVERYTHING, ...Object.fromEntries(given) });
}

/** @param {Query} query */
export function addressOf(query) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return search.size > 0 ? `${location.pathname}?${search}` : location.pathname;
}
