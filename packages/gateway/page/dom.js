/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * Strings become text nodes, so nothing that is stored is ever read as HTML.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @param {string} label @param {() => unknown} onClick */
export function button(label, onClick) {
  const made = element("button", "", label);
  made.addEventListener("click", onClick);
  return made;
}

/**
 * Text that is the same is left alone, so that a selection in it stays.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Moves no child that is already in its place, for the same reason.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * A summary that opens to more, which is made only then.
 * @param {Node[]} summary
 * @param {() => Node[] | Promise<Node[]>} more
 */
export function opening(summary, more) {
  const body = element("div", "");
  const details = /** @type {HTMLDetailsElement} */ (element("details", "", element("summary", "", ...summary), body));
  details.addEventListener("toggle", async () => {
    body.replaceChildren(...(details.open ? await more() : []));
  });
  return details;
}

/** @param {string} text @param {number} most */
export const shorten = (text, most = 120) => (text.length > most ? `${text.slice(0, most)}…` : text);
