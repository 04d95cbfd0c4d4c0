import {
  type Encoded,
  encodeContext,
  endingOf,
  Folding,
  Redaction,
  type Write,
  WriteEncoder,
  withContext,
} from "@kova-feed/codec";
import { checkConfig } from "@kova-feed/config";
import type { AnyOptions, AsJson, Decoding, Failure, SourceChange, SourceItem } from "@kova-feed/delivery";
import { deliverOnce, policyOf, wholeTransactionOf } from "@kova-feed/delivery";
import { changeInText, type RecordText } from "@kova-feed/group";
import {
  FeedError,
  type FeedRecord,
  type FeedSection,
  type JsonObject,
  type Notice,
  type TransactionInfo,
} from "@kova-feed/protocol";
import { isSelected, matchesNamespace } from "@kova-feed/runtime";
import { GROUP_KEYS, type GroupOptions, type ListenOptions, loadedBy } from "./options.ts";

export type Outcome = "handled" | "skipped" | "dead-lettered";
type Stored = { _id: unknown };

/** Documents are given as the database would hold them. */
export interface TestWrites<Result> {
  insert<Document extends Stored>(ns: string, document: Document): Result;
  /** Pass null for an image that the database did not keep. */
  update<Document extends Stored>(ns: string, before: Document | null, after: Document): Result;
  delete<Document extends Stored>(ns: string, document: Document): Result;
}

/** Each call resolves when the listener is done with the change. */
export interface TestListener extends TestWrites<Promise<Outcome>> {
  /** The writes are folded and delivered as one transaction's, with `context` as if from `annotate`. */
  transaction(write: (writes: TestWrites<void>) => void, context?: object): Promise<Outcome>;
  /** A backfilled document. */
  snapshot<Document extends Stored>(ns: string, document: Document): Promise<Outcome>;
  notice(notice: Notice): Promise<void>;
  /**
   * Delivers the last change or transaction again, as happens when a member dies before saving its checkpoint. With
   * `exactlyOnce` that never happens, so it is skipped.
   */
  redeliver(): Promise<Outcome>;
  /** With `wholeTransactions`, `records` has all of the transaction's, of which `record` is the first. */
  readonly deadLetters: (Failure & { record: FeedRecord; records?: FeedRecord[] })[];
}

type TestOptions<Image, Tx> = Partial<ListenOptions<Image, Tx>> & {
  /** What handlers get as `tx`, which `exactlyOnce` needs. The target in `exactlyOnce` is never used, and nothing is rolled back. */
  tx?: unknown;
};

interface Published {
  json: string;
  transaction?: TransactionInfo;
}

function writesTo<Result>(write: (write: Write) => Result): TestWrites<Result> {
  return {
    insert: (ns, after) => write({ op: "insert", ns, id: after._id, after }),
    update: (ns, before, after) => write({ op: "update", ns, id: after._id, before, after }),
    delete: (ns, before) => write({ op: "delete", ns, id: before._id, before }),
  };
}

/** It leaves out what a publisher with this config would: redacted fields, and the writes that a relay does not select. */
function encoderFor(config: FeedSection = {}): (write: Write, ending: string) => Encoded | undefined {
  const { redact, relay } = checkConfig(config);
  const { include = [], exclude = [], outbox = [] } = relay ?? {};
  const encoder = new WriteEncoder(new Redaction(redact));
  const isPublished = ({ op, ns }: Write) =>
    isSelected({ include, exclude }, ns) && !(op === "delete" && outbox.some((each) => matchesNamespace(each, ns)));
  return (write, ending) => (isPublished(write) ? encoder.encode(write, ending) : undefined);
}

/** With unlimited attempts a handler that always fails would hang the test. It rejects after this many instead. */
const GIVE_UP_AFTER = 10;
const quiet = () => {};

/** Runs the options that you give `listen` through the real encoder and delivery loop, with no server and no pauses. */
export function testListener<Image, Tx = undefined>(options: TestOptions<Image, Tx> & Decoding<Image>): TestListener;
export function testListener<Document = JsonObject, Tx = undefined>(
  options: TestOptions<AsJson<Document>, Tx>,
): TestListener;
export function testListener(given: object): TestListener {
  const options = given as AnyOptions<RecordText> & Partial<GroupOptions> & { tx?: unknown };
  const policy = policyOf({ logger: { info: quiet, warn: quiet, error: quiet }, ...options }, [...GROUP_KEYS, "tx"]);
  const loaded = loadedBy(options);
  const wantsSnapshots = loaded !== undefined || options.snapshots;
  const isExactlyOnce = policy.exactlyOnce !== undefined || options.tx !== undefined;
  if (policy.exactlyOnce && options.tx === undefined) {
    const fix = "Pass tx, such as a client or a fake. To test real commits, use startTestFeed from kova-feed/testing.";
    throw new FeedError("BAD_OPTION", "With exactlyOnce the handler needs a tx, and testListener opens none.", fix);
  }
  const encode = encoderFor(options.config);
  const deadLetters: TestListener["deadLetters"] = [];
  const recordOf = ({ extra }: SourceChange<RecordText>): FeedRecord => JSON.parse(extra.json);
  let lsn = 0;
  let last: { records: Published[]; timeMs: number } | undefined;

  async function deadLetter(change: SourceChange<RecordText>, { failedAtMs, ...failure }: Failure): Promise<undefined> {
    const records = change.members?.map(recordOf);
    deadLetters.push({ ...failure, record: recordOf(change), ...(records && { records }) });
  }

  function pauseMs(failures: number, error: unknown): number {
    if (failures >= GIVE_UP_AFTER && policy.attempts === Infinity) throw error;
    return 0;
  }

  async function run(items: SourceItem<number, RecordText>[]): Promise<Outcome> {
    const serial = isExactlyOnce ? { tx: options.tx } : undefined;
    const counts = await deliverOnce(items, { policy, source: { deadLetter, loaded }, pauseMs }, serial);
    return counts.handled > 0 ? "handled" : counts.deadLettered > 0 ? "dead-lettered" : "skipped";
  }

  async function deliver({ records, timeMs }: NonNullable<typeof last>): Promise<Outcome> {
    const changes = records.map(({ json, transaction }, index) =>
      changeInText(json, { id: [lsn, index], timeMs, transaction }, JSON.parse(json)),
    );
    if (changes.length === 0 || (changes[0]?.record?.snapshot && !wantsSnapshots)) return "skipped";
    const units = policy.wholeTransactions ? [wholeTransactionOf([lsn, 0], changes)] : changes;
    return run(units.map((change) => ({ kind: "change", change, after: lsn })));
  }

  function publish(records: Published[]): Promise<Outcome> {
    last = { records, timeMs: Date.now() };
    return deliver(last);
  }

  async function send(write: Write, snapshot = false): Promise<Outcome> {
    const record = encode(write, endingOf(++lsn, snapshot));
    return publish(record ? [{ json: String(record.payload) }] : []);
  }

  return {
    ...writesTo(send),
    async transaction(write, context) {
      const [folding, ending] = [new Folding(), endingOf(++lsn)];
      const add = (each: Write) => {
        const record = encode(each, ending);
        if (record) folding.add(each, record);
      };
      write(writesTo(add));
      const [records, json] = [[...folding.records()], context && encodeContext(context)];
      return publish(
        records.map(({ payload }, index) => ({
          json: String(json ? withContext(payload, json) : payload),
          transaction: { id: `test-${lsn}`, index, count: records.length },
        })),
      );
    },
    snapshot: (ns, after) => send({ op: "insert", ns, id: after._id, after }, true),
    notice: async (notice) => void (await run([{ kind: "notice", notice: { ...notice, partition: 0 }, after: lsn }])),
    async redeliver() {
      if (!last) throw new Error("There is nothing to redeliver: make a change first.");
      return isExactlyOnce ? "skipped" : deliver(last);
    },
    deadLetters,
  };
}
