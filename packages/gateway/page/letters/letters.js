// The dead letters of each group, as far as the page has read them.
import { asRefusal, call, Refusal } from "../api.js";
import { redraw } from "../view.js";

/**
 * @typedef {object} Letter
 * @property {string} id It stays when a redrive fails.
 * @property {string} [ns] Absent, like `key`, for a message that is no record.
 * @property {string} [key]
 * @property {number} [records]
 * @property {number} [redrives] How many have failed again.
 * @property {string} error
 * @property {string} [stack]
 * @property {number} attempts
 * @property {string} failedAt
 * @property {boolean} redriving
 * @property {string} payload
 */
/** @typedef {{ text: string, tone: "good" | "faint" | "problem", wantsToken?: boolean }} Answer */

const PAGE = 100;
const MOST_PAGES = 20;
const READ_WITHIN_MS = 30_000;
const READ_AGAIN_AFTER_MS = 10_000;

export class Letters {
  count = 0;
  /** @type {Letter[]} */
  shown = [];
  /** Whether `shown` has every letter that there was when it was read. */
  isWhole = false;
  /** Why they could not be read. */
  failure = "";
  /** The payloads of the letters that are open, by id. @type {Map<string, string>} */
  opened = new Map();
  /** To the last press of a letter's button, by its id. @type {Map<string, Answer>} */
  answers = new Map();
  /** To the last press of the group's buttons, or about a letter that is gone. @type {Answer | undefined} */
  answer;
  #pages = 1;
  #readAtMs = 0;
  #reads = 0;
  #isReading = false;

  /** @param {string} group */
  constructor(group) {
    this.group = group;
  }

  get canShowMore() {
    return !this.isWhole && this.shown.length > 0 && this.#pages < MOST_PAGES;
  }

  /** @param {number} count As the status has it. */
  update(count) {
    if (this.#isReading) return;
    const isOld = Date.now() - this.#readAtMs > READ_AGAIN_AFTER_MS;
    if (count !== this.count || isOld || this.shown.some(({ redriving }) => redriving)) void this.read();
    this.count = count;
  }

  showMore() {
    this.#pages++;
    return this.read();
  }

  async read() {
    const turn = ++this.#reads;
    this.#isReading = true;
    const list = await this.#readPages().catch(asRefusal);
    // A later read knows better.
    if (turn !== this.#reads) return;
    this.#isReading = false;
    this.#readAtMs = Date.now();
    redraw();
    this.failure = list instanceof Refusal ? `They could not be read. ${list.message}` : "";
    if (list instanceof Refusal) return;
    this.shown = [...list.byId.values()];
    this.isWhole = !list.more;
    for (const kept of [this.opened, this.answers]) {
      for (const id of kept.keys()) if (!list.byId.has(id)) kept.delete(id);
    }
  }

  /** In full, or undefined if it is gone. Rejects with a Refusal. @param {string} id @returns {Promise<Letter | undefined>} */
  async find(id) {
    try {
      return (await this.fetch("v1/dead-letters", { id })).items[0];
    } catch (error) {
      if (asRefusal(error).status === 404) return undefined;
      throw error;
    }
  }

  /** @param {string} id */
  async toggle(id) {
    redraw();
    if (this.opened.delete(id)) return;
    this.opened.set(id, "…");
    const letter = await this.find(id).catch(asRefusal);
    if (this.opened.has(id)) this.opened.set(id, letter instanceof Refusal ? letter.message : (letter?.payload ?? ""));
    redraw();
  }

  /** @param {string} path @param {Record<string, string>} query */
  fetch(path, query = {}) {
    return call(path, { query: { group: this.group, ...query }, withinMs: READ_WITHIN_MS });
  }

  async #readPages() {
    /** @type {Map<string, Letter>} */
    const byId = new Map();
    let more = true;
    for (let page = 0; page < this.#pages && more; page++) {
      const reply = await this.fetch("v1/dead-letters", { skip: String(page * PAGE), limit: String(PAGE) });
      more = reply.more;
      for (const letter of reply.items) byId.set(letter.id, letter);
    }
    return { byId, more };
  }
}

/** By group. @type {Map<string, Letters>} */
export const lettersByGroup = new Map();

/** @param {{ name: string, deadLetters?: number }[]} groups */
export function followLetters(groups) {
  const names = new Set(groups.map(({ name }) => name));
  for (const name of lettersByGroup.keys()) if (!names.has(name)) lettersByGroup.delete(name);
  for (const { name, deadLetters = 0 } of groups) {
    if (deadLetters > 0 && !lettersByGroup.has(name)) lettersByGroup.set(name, new Letters(name));
    const letters = lettersByGroup.get(name);
    if (letters && deadLetters + letters.count + letters.shown.length > 0) letters.update(deadLetters);
  }
}
