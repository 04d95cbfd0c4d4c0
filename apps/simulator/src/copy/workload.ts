import { BankWorkload } from "../bank/workload.ts";
import { COLLECTION, DB, LATER, SAVINGS, type Step, type Stored } from "../servers/oplog.ts";
import type { Command } from "../workload.ts";
import { type Row, textOf } from "./destination.ts";

export const COPIED = [COLLECTION, SAVINGS, LATER].map((name) => `${DB}.${name}`);

export function accountsText(documents: Iterable<Stored | Row>): string {
  const accounts = [...documents].filter(({ balance }) => balance !== undefined);
  return accounts.map(textOf).sort().join(" ");
}

const MOST_OVERTAKEN = 6;

/** Whether some of the steps from each of these states to the next, in order, lead from `rows` to `wanted`. */
function isReachable(wanted: Set<string>, rows: Set<string>, [before, after, ...later]: Set<string>[]): boolean {
  if (!before || !after) return rows.size === wanted.size && [...rows].every((row) => wanted.has(row));
  if (isReachable(wanted, rows, [after, ...later])) return true;
  const removed = [...before].filter((row) => !after.has(row));
  const added = [...after].filter((row) => !before.has(row));
  if (removed.length + added.length === 0 || !removed.every((row) => rows.has(row))) return false;
  return isReachable(wanted, new Set([...[...rows].filter((row) => !removed.includes(row)), ...added]), [
    after,
    ...later,
  ]);
}

/** The bank in two collections, which are also dropped and replaced, and later in a third. Its fields keep changing. */
export class CopyWorkload extends BankWorkload {
  /** The accounts of each collection as they have been between any two transactions, and since when. */
  readonly #states = [{ texts: COPIED.map(() => ""), fromMs: -Infinity }];
  /** For a collection and its accounts, the indexes of the states that have them. */
  readonly #indexes = new Map(COPIED.map((ns) => [`${ns} `, [0]]));

  override nextCommand(): Command {
    const { dice } = this.scheduler;
    const { steps, inTransaction } = super.nextCommand();
    const n = this.number;
    const opened = n > 30 && dice.chance(0.03) ? [{ id: `z${n}`, after: { _id: `z${n}`, n, balance: 0 } }] : [];
    const withField = ({ id, after }: Step) => ({ id, after: after && { ...after, [`field${n >> 4}`]: n } });
    return { steps: [...steps, ...opened].map(withField), inTransaction };
  }

  override commit(command: Command, wallMs: number): ReturnType<BankWorkload["commit"]> {
    const committed = super.commit(command, wallMs);
    this.#remember();
    return committed;
  }

  /** A rename puts another collection in its place, with some of its documents changed and the others gone. */
  replace(how: "drop" | "rename", wallMs: number): void {
    const { oplog } = this;
    const { dice } = this.scheduler;
    const collection = dice.pick([COLLECTION, SAVINGS]);
    const n = ++this.number;
    const stays = ({ balance }: Stored) => how === "rename" && balance !== undefined && dice.chance(0.8);
    const steps = oplog
      .documentsIn(`${DB}.${collection}`)
      .map((document): Step => ({ id: document._id, after: stays(document) ? { ...document, n } : undefined }));
    oplog.replace({ how, collection }, steps, wallMs);
    this.#remember();
    const ids = [`a${n}r`, `b${n}r`, `c${n}r`];
    this.commit({ steps: ids.map((id) => ({ id, after: { _id: id, n, balance: 0 } })), inTransaction: true }, wallMs);
  }

  /** With some documents that are never changed. */
  override opening(accounts: number): Command {
    const quiet = ["a-quiet", "a-still", "quiet", "still"].map((id) => ({ id, after: { _id: id, n: 0 } }));
    return { steps: [...super.opening(accounts).steps, ...quiet], inTransaction: true };
  }

  /** Whether these collections have had these accounts at one time. */
  #hasBeen(seen: readonly { ns: string; text: string }[]): boolean {
    const [first] = seen;
    const isIn = (index: number) =>
      seen.every(({ ns, text }) => this.#states[index]?.texts[COPIED.indexOf(ns)] === text);
    return !first || (this.#indexes.get(`${first.ns} ${first.text}`) ?? []).some(isIn);
  }

  /** Whether whole transactions lead to these accounts. With several partitions, one can overtake another that it has no document in common with. */
  isOfWholeTransactions(seen: readonly { ns: string; text: string }[]): boolean {
    if (this.#hasBeen(seen)) return true;
    const rowsIn = (texts: string[]) => new Set(texts.flatMap((text) => (text ? text.split(" ") : [])));
    const states = this.#states.map(({ texts }) => rowsIn(seen.map(({ ns }) => texts[COPIED.indexOf(ns)] ?? "")));
    const wanted = rowsIn(seen.map(({ text }) => text));
    const newest = Math.max(...[...wanted].map((row) => states.findIndex((state) => state.has(row))));
    const from = Math.max(0, newest - MOST_OVERTAKEN);
    return isReachable(wanted, states[from] as Set<string>, states.slice(from, newest + MOST_OVERTAKEN));
  }

  /** Until when the collection last had these accounts. */
  lastMsWith(ns: string, text: string): number {
    this.#remember();
    const index = this.#indexes.get(`${ns} ${text}`)?.at(-1);
    return index === undefined ? -Infinity : (this.#states[index + 1]?.fromMs ?? Infinity);
  }

  #remember(): void {
    const texts = COPIED.map((ns) => accountsText(this.oplog.documentsIn(ns)));
    for (const [index, text] of texts.entries()) {
      const key = `${COPIED[index]} ${text}`;
      const indexes = this.#indexes.get(key) ?? [];
      indexes.push(this.#states.length);
      this.#indexes.set(key, indexes);
    }
    this.#states.push({ texts, fromMs: this.scheduler.nowMs });
  }
}
