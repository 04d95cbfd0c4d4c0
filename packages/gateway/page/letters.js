// One group's dead letters. Each opens to all of it, and with the admin token it can be redriven or discarded.
import { call } from "./api.js";
import { button, byId, element, opening, setChildren, setText, shorten } from "./dom.js";

/** @typedef {{ id: string, error: string, stack?: string, attempts: number, failedAt: string, redriving: boolean, payload: string }} Letter */

const PAGE = 100;
const READ_WITHIN_MS = 30_000;
/** A group's member must first finish its running handlers. */
const CHANGE_WITHIN_MS = 90_000;
const READ_AGAIN_AFTER_MS = 10_000;

export class Letters {
  #group;
  #title = element("b", "");
  #outcome = element("p", "problem");
  #list = element("ul", "");
  #more = button("Show more", () => this.#read(++this.#pages));
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  #pages = 1;
  #count = 0;
  #readAtMs = 0;

  /** @param {string} group */
  constructor(group) {
    this.#group = group;
    const head = element("div", "head", this.#title, element("span", "", ...this.#buttons("all")));
    this.card = element("li", "", head, this.#outcome, this.#list, this.#more);
  }

  /** @param {number} count */
  update(count) {
    setText(this.#title, `${this.#group}: ${count}`);
    if (count !== this.#count || Date.now() - this.#readAtMs > READ_AGAIN_AFTER_MS) void this.#read(this.#pages);
    this.#count = count;
  }

  /** @param {Record<string, string>} query @returns {Promise<{ items: Letter[], more: boolean }>} */
  #fetch(query) {
    return call("v1/dead-letters", { query: { group: this.#group, ...query }, withinMs: READ_WITHIN_MS });
  }

  /** @param {number} pages */
  async #read(pages) {
    this.#readAtMs = Date.now();
    /** @type {Map<string, HTMLElement>} */
    const rows = new Map();
    let more = true;
    try {
      for (let page = 0; page < pages && more; page++) {
        const reply = await this.#fetch({ skip: String(page * PAGE), limit: String(PAGE) });
        more = reply.more;
        for (const letter of reply.items) {
          const key = `${letter.id} ${letter.failedAt} ${letter.redriving}`;
          rows.set(key, this.#rows.get(key) ?? this.#rowOf(letter));
        }
      }
    } catch (error) {
      return setText(this.#outcome, `They could not be read. ${/** @type {Error} */ (error).message}`);
    }
    if (this.#outcome.textContent?.startsWith("They")) setText(this.#outcome, "");
    this.#rows = rows;
    this.#more.hidden = !more;
    setChildren(this.#list, [...rows.values()]);
  }

  /** @param {Letter} letter */
  #rowOf({ id, error, stack = "", attempts, failedAt, redriving }) {
    const facts = `${attempts} attempt(s), ${new Date(failedAt).toLocaleString()}${redriving ? ", being redriven" : ""}`;
    const head = element("div", "head", element("b", "", id), element("span", "faint", facts));
    const whole = async () => [
      element("pre", "", `${error}\n${stack}`),
      element("pre", "", await this.#fetch({ id }).then(({ items }) => items[0]?.payload ?? "", String)),
      ...this.#buttons([id]),
    ];
    return element("li", "", opening([head, element("p", "problem", shorten(error))], whole));
  }

  /** @param {string[] | "all"} ids */
  #buttons(ids) {
    const all = ids === "all" ? " all" : "";
    const question = `Give ${all ? "all dead letters" : `the dead letter ${ids}`} of ${this.#group} up for good?`;
    return [
      button(`Redrive${all}`, () => this.#change("redrive", ids)),
      button(`Discard${all}`, () => confirm(question) && this.#change("discard", ids)),
    ];
  }

  /** @param {string} action @param {string[] | "all"} ids */
  async #change(action, ids) {
    const token = byId("admin-token").value.trim();
    if (!token) return setText(this.#outcome, "Enter the admin token first.");
    setText(this.#outcome, "Waiting for the group…");
    const request = { method: "POST", token, body: { group: this.#group, ids }, withinMs: CHANGE_WITHIN_MS };
    setText(
      this.#outcome,
      await call(`v1/dead-letters/${action}`, request).then(
        () => "",
        ({ message }) => message,
      ),
    );
    await this.#read(this.#pages);
  }
}
