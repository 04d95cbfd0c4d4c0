// Redriving and discarding, and the answer that each gets.
import { asRefusal, call, Refusal, sleep } from "../api.js";
import { session } from "../session.js";
import { counted, shorten } from "../text.js";
import { redraw } from "../view.js";

/** @typedef {import("./letters.js").Letters} Letters */
/** @typedef {import("./letters.js").Letter} Letter */
/** @typedef {import("./letters.js").Answer} Answer */
/** @typedef {"redrive" | "discard"} Action */

/** A group's member must first finish its running handlers. */
const CHANGE_WITHIN_MS = 90_000;
const LOOK_EVERY_MS = 1_000;
const MOST_LOOKS = 60;

/** @type {Answer} */
const WAITING = { tone: "faint", text: "Waiting for the group…" };

/** @param {Letter} letter */
const nameOf = ({ id, ns, key = "" }) => (ns ? `the letter of ${ns} ${shorten(key, 60)}` : `the letter ${id}`);

/** @param {Action} action @param {string} subject @param {Letters} letters */
const isConfirmed = (action, subject, { group }) =>
  confirm(action === "discard" ? `Give ${subject} in ${group} up for good?` : `Redrive ${subject} in ${group}?`);

/**
 * Gives the answer if it was refused.
 * @param {Action} action
 * @param {{ group: string, ids: string[], skipMissing?: boolean }} body
 * @returns {Promise<Answer | undefined>}
 */
async function request(action, body) {
  const token = session.adminToken.trim();
  if (!token) return { tone: "problem", text: `Enter the admin token to ${action}.`, wantsToken: true };
  const options = { method: "POST", token, body, withinMs: CHANGE_WITHIN_MS };
  const refusal = await call(`v1/dead-letters/${action}`, options).catch(asRefusal);
  if (refusal?.status !== 401) return refusal && { tone: "problem", text: refusal.message };
  const text = `That is not the admin token. The token that reads cannot ${action}.`;
  return { tone: "problem", text, wantsToken: true };
}

/**
 * The gateway only takes the request. What the handler makes of it shows later, in the letter.
 * @param {Letters} letters
 * @param {Letter} letter As it was before.
 * @returns {Promise<Answer>}
 */
async function outcomeOfRedrive(letters, letter) {
  for (let looks = 0; looks < MOST_LOOKS; looks++) {
    const now = await letters.find(letter.id).catch(asRefusal);
    if (now === undefined) return { tone: "good", text: `Redriven: ${nameOf(letter)} is gone.` };
    if (!(now instanceof Refusal || now.redriving || now.failedAt === letter.failedAt))
      return { tone: "problem", text: `The redrive failed again: ${shorten(now.error)}` };
    await sleep(LOOK_EVERY_MS);
  }
  return { tone: "faint", text: "The group has not handled it yet. It will when a member runs and is not paused." };
}

/** @param {Letters} letters @param {Action} action @param {Letter} letter */
export async function changeOne(letters, action, letter) {
  const { id } = letter;
  if (action === "discard" && !isConfirmed(action, nameOf(letter), letters)) return;
  letters.answer = undefined;
  letters.answers.set(id, WAITING);
  redraw();
  /** @type {Answer} */
  const discarded = { tone: "good", text: `Discarded ${nameOf(letter)}.` };
  const refusal = await request(action, { group: letters.group, ids: [id] });
  const answer = refusal ?? (action === "discard" ? discarded : await outcomeOfRedrive(letters, letter));
  letters.answers.set(id, answer);
  redraw();
  if (refusal) return;
  await letters.read();
  if (!letters.shown.some((each) => each.id === id)) letters.answer = answer;
  redraw();
}

/**
 * "All" means the letters that are shown or, if the list has more, those that the question counts. None that arises later.
 * @param {Letters} letters
 * @param {Action} action
 * @returns {Promise<Answer | undefined>}
 */
async function requestAll(letters, action) {
  const { isWhole, shown, group } = letters;
  /** @type {{ ids: string[], more?: boolean } | Refusal} */
  const chosen = isWhole
    ? { ids: shown.map(({ id }) => id) }
    : await letters.fetch("v1/dead-letters/ids").catch(asRefusal);
  if (chosen instanceof Refusal) return { tone: "problem", text: `They could not be read. ${chosen.message}` };
  const subject = `${chosen.more ? "the first " : ""}${counted(chosen.ids.length, "dead letter")}`;
  if ((action === "discard" || !isWhole) && !isConfirmed(action, subject, letters)) return undefined;
  const refusal = await request(action, { group, ids: chosen.ids, skipMissing: true });
  if (refusal) return refusal;
  if (action === "discard") return { tone: "good", text: `Discarded ${subject}.` };
  return { tone: "faint", text: `Asked to redrive ${subject}. Any that fails again stays here, and says so.` };
}

/** @param {Letters} letters @param {Action} action */
export async function changeAll(letters, action) {
  letters.answers.clear();
  letters.answer = WAITING;
  redraw();
  letters.answer = await requestAll(letters, action);
  redraw();
  await letters.read();
}
