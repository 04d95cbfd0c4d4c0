import { isDeepStrictEqual } from "node:util";
import type { FeedRecord, Json } from "@kova-feed/protocol";
import type { Loss } from "./history.ts";
import { type Handling, type History, tokenOf } from "./history.ts";
import { consequencesOf, inTurn, isDuring, LOSS_RULES, reaches, withoutVoided } from "./loss-rules.ts";

type Rule = (history: History) => Iterable<string>;

const identityOf = ({ ns, id, lsn }: FeedRecord) => JSON.stringify([ns, id, lsn]);

/** Each write's first record, in the topic's order. */
function firstRecords({ topic }: History): Map<string, FeedRecord> {
  const records = new Map<string, FeedRecord>();
  for (const { record } of topic) if (!records.has(tokenOf(record))) records.set(tokenOf(record), record);
  return records;
}

/** Each rule yields what breaks it. */
export const RULES = {
  *"nothing acknowledged is missing"(history) {
    const records = firstRecords(history);
    for (const { tokens, outcome } of history.operations) {
      if (outcome === "done") yield* tokens.filter((token) => !records.has(token));
    }
  },

  *"nothing aborted is present"(history) {
    const possible = new Set(history.operations.flatMap(({ tokens, outcome }) => (outcome === "failed" ? [] : tokens)));
    for (const token of firstRecords(history).keys()) if (!possible.has(token)) yield token;
  },

  *"a transaction is whole or absent"(history) {
    const records = firstRecords(history);
    for (const { tokens, atomic } of history.operations) {
      if (atomic && new Set(tokens.map((token) => records.has(token))).size > 1) yield tokens.join(" ");
    }
  },

  *"each before equals the previous after"(history) {
    const documents = new Map<Json, unknown>();
    for (const [token, { id, before, after }] of firstRecords(history)) {
      if (!isDeepStrictEqual(before, documents.get(id) ?? {})) yield token;
      documents.set(id, after);
    }
  },

  *"a repeat has the same identity"(history) {
    const records = firstRecords(history);
    const tokens = new Map([...records].map(([token, record]) => [identityOf(record), token]));
    for (const { record } of history.topic) {
      const token = tokenOf(record);
      if (!isDeepStrictEqual(record, records.get(token)) || tokens.get(identityOf(record)) !== token) yield token;
    }
  },

  *"replaying the feed rebuilds the collection"(history) {
    const rebuilt = new Map<Json | undefined, unknown>();
    for (const { op, id, after } of firstRecords(history).values()) {
      if (op === "delete") rebuilt.delete(id);
      else rebuilt.set(id, after);
    }
    for (const document of history.collection) {
      if (!isDeepStrictEqual(rebuilt.get(document._id), document)) yield `${document._id} differs`;
      rebuilt.delete(document._id);
    }
    for (const id of rebuilt.keys()) yield `${id} is left over`;
  },

  ...LOSS_RULES,

  *"each group handled every write, and no other"(history) {
    const records = firstRecords(history);
    for (const { name, handlings } of history.groups) {
      const handled = new Set(handlings.map(({ token }) => token));
      const wasPurged = (token: string) => name !== "watch" && history.losses.some(({ purged }) => purged?.has(token));
      for (const token of records.keys()) if (!handled.has(token) && !wasPurged(token)) yield `${name} missed ${token}`;
      for (const token of handled) if (!records.has(token)) yield `${name} made up ${token}`;
    }
  },

  *"a write is handled again only after its member died or stalled"({ groups, losses }) {
    const rewinds = losses.filter((loss) => consequencesOf(loss).repeats);
    for (const group of groups) {
      const ordered = inTurn(group);
      const lastOfTenure = new Map(ordered.map(({ tenure, beganMs }) => [tenure, beganMs]));
      const earlier = new Map<string, Handling>();
      for (const handling of ordered) {
        const first = earlier.get(handling.token);
        earlier.set(handling.token, handling);
        if (!first) continue;
        // A member works for at most one lease time after its last save.
        const unsaved = (lastOfTenure.get(first.tenure) ?? 0) - first.endedMs <= group.leaseMs;
        const excused = first.tenure !== handling.tenure && !group.cleanTenures.has(first.tenure) && unsaved;
        // A restore takes the group's checkpoint back too, to what it had saved by the backup.
        const isTakenBack = (loss: Loss) =>
          isDuring(loss, first.endedMs) || isDuring(loss, first.endedMs + group.leaseMs);
        const wasRestored = group.name !== "watch" && rewinds.some(isTakenBack);
        if (excused || wasRestored) continue;
        const laterMs = Math.round(handling.beganMs - first.beganMs);
        yield `${handling.token} was handled in ${first.tenure}, and ${laterMs} ms later in ${handling.tenure}`;
      }
    }
  },

  *"a document's changes are handled in order"({ groups, losses }) {
    const rewinds = losses.filter((loss) => consequencesOf(loss).repeats);
    for (const group of groups) {
      const seen = new Set<string>();
      const latest = new Map<string, number>();
      for (const { token, key, lsn, tenure, beganMs } of inTurn(group)) {
        if (seen.has(token) && rewinds.some((loss) => reaches(loss, group) && isDuring(loss, beganMs))) continue;
        // Within one tenure always; across tenures only a repeat may go back.
        const scopes = seen.has(token) ? [`${tenure} ${key}`] : [`${tenure} ${key}`, key];
        if (scopes.some((scope) => lsn <= (latest.get(scope) ?? -1))) yield `${group.name} ${token}`;
        for (const scope of scopes) latest.set(scope, lsn);
        seen.add(token);
      }
    }
  },

  *"no two members overlap outside a freeze"({ groups }) {
    for (const group of groups) {
      const wasFrozen = ({ member, beganMs, endedMs }: Handling) =>
        group.freezes.some(
          (freeze) => freeze.member === member && beganMs <= freeze.untilMs && endedMs >= freeze.fromMs,
        );
      const busiest = new Map<string, Handling>();
      for (const handling of inTurn(group).filter((each) => !wasFrozen(each))) {
        const other = busiest.get(handling.lane);
        if (other && other.member !== handling.member && other.endedMs > handling.beganMs) {
          yield `${group.name}: ${other.member} and ${handling.member} at ${handling.token}`;
        }
        if (!other || handling.endedMs > other.endedMs) busiest.set(handling.lane, handling);
      }
    }
  },
} satisfies Record<string, Rule>;

export interface Violation {
  rule: string;
  count: number;
  examples: string[];
}

export function violationsIn(whole: History): Violation[] {
  const history = withoutVoided(whole);
  return Object.entries<Rule>(RULES).flatMap(([rule, check]) => violationOf(rule, [...check(history)]));
}

/** None, if nothing was found. */
export function violationOf(rule: string, found: readonly string[]): Violation[] {
  return found.length > 0 ? [{ rule, count: found.length, examples: found.slice(0, 5) }] : [];
}
