import { html } from "../view.js";
import { ask } from "./changes.js";
import { addressOf } from "./query.js";

/**
 * Shows a query's rows in this page, and is an ordinary link for a new tab.
 * @param {{ query: import("./query.js").Query, title?: string, children: import("../view.js").View }} props
 */
export function QueryLink({ query, title, children }) {
  /** @param {MouseEvent} event */
  function follow(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    void ask(query);
    scrollTo(0, 0);
  }
  return html`<a href=${addressOf(query)} title=${title} onClick=${follow}>${children}</a>`;
}
