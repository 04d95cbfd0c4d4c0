/**
 * Lets a test feed know of the hooks and listeners in its own process. The broker alone cannot: it has yet to hear of a
 * commit that is queued, or of a member that has just joined. Outside a test feed nothing is recorded.
 */

export type LocalWork =
  | { kind: "hook"; flush(timeoutMs: number): Promise<boolean> }
  | { kind: "member"; group: string }
  /** One with no group. It has a checkpoint for each lease. */
  | { kind: "listener"; checkpoints(): Promise<unknown[]> };

/** By the broker's address. It is global because a process may load both the CommonJS and the ES module build. */
const KEY = Symbol.for("kova-feed.localWork");
const holder = globalThis as { [KEY]?: Map<string, Set<LocalWork>> };

export function announceLocally([address = ""]: readonly string[], work: LocalWork): Disposable {
  const known = holder[KEY]?.get(address);
  known?.add(work);
  return { [Symbol.dispose]: () => known?.delete(work) };
}

export function collectLocalWork(address: string): Disposable & { all: ReadonlySet<LocalWork> } {
  const all = new Set<LocalWork>();
  holder[KEY] ??= new Map();
  holder[KEY].set(address, all);
  return { all, [Symbol.dispose]: () => holder[KEY]?.delete(address) };
}
