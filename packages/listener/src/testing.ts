import { endingOf, Redaction, type Write, WriteEncoder } from "@kova-feed/codec";
import type { AsJson, Failure } from "@kova-feed/delivery";
import { type AnyOptions, type Decoding, Delivery, Outcomes, Progress, policyOf } from "@kova-feed/delivery";
import type { RecordText } from "@kova-feed/group";
import type { FeedRecord, JsonObject, Notice } from "@kova-feed/protocol";
import { GROUP_KEYS, type ListenOptions } from "./options.ts";

export type Outcome = "handled" | "skipped" | "dead-lettered";
type Stored = { _id: unknown };

/** Each call resolves when the listener is done with the change. Documents are given as the database would hold them. */
export interface TestListener {
  insert<Document extends Stored>(ns: string, document: Document): Promise<Outcome>;
  /** Pass null for an image that the database did not keep. */
  update<Document extends Stored>(ns: string, before: Document | null, after: Document): Promise<Outcome>;
  delete<Document extends Stored>(ns: string, document: Document): Promise<Outcome>;
  /** A backfilled document. */
  snapshot<Document extends Stored>(ns: string, document: Document): Promise<Outcome>;
  notice(notice: Notice): Promise<void>;
  /** Delivers the last change again, as happens when a member dies before saving its checkpoint. */
  redeliver(): Promise<Outcome>;
  readonly deadLetters: (Failure & { record: FeedRecord })[];
}

type TestOptions<Image> = Partial<ListenOptions<Image>>;

/** With unlimited attempts a handler that always fails would hang the test. It rejects after this many instead. */
const GIVE_UP_AFTER = 10;
const quiet = () => {};

/** Runs the options that you give `listen` through the real encoder and delivery loop, with no server and no pauses. */
export function testListener<Image>(options: TestOptions<Image> & Decoding<Image>): TestListener;
export function testListener<Document = JsonObject>(options: TestOptions<AsJson<Document>>): TestListener;
export function testListener(options: AnyOptions<RecordText> & { snapshots?: boolean }): TestListener {
  const policy = policyOf({ logger: { info: quiet, warn: quiet, error: quiet }, ...options }, GROUP_KEYS);
  const encoder = new WriteEncoder(new Redaction());
  const deadLetters: TestListener["deadLetters"] = [];
  let lsn = 0;
  let last: { json: string; timeMs: number } | undefined;

  async function run(feed: (delivery: Delivery<number, RecordText>) => Promise<unknown>): Promise<Outcome> {
    const outcomes = new Outcomes();
    const never = new AbortController().signal;
    const delivery = new Delivery<number, RecordText>({
      policy,
      outcomes,
      lease: { held: true, lost: never, leaving: never, touch: quiet, save: async () => {} },
      progress: new Progress(0, { finished: [], failures: [] }, () => "before"),
      deadLetter: async ({ extra }, failure) => void deadLetters.push({ ...failure, record: JSON.parse(extra.json) }),
      pauseMs: (failures, error) => {
        if (failures >= GIVE_UP_AFTER && policy.attempts === Infinity) throw error;
        return 0;
      },
    });
    await delivery.run(async () => void (await feed(delivery)));
    const { counts } = outcomes;
    return counts.handled > 0 ? "handled" : counts.deadLettered > 0 ? "dead-lettered" : "skipped";
  }

  async function redeliver(): Promise<Outcome> {
    if (!last) throw new Error("There is nothing to redeliver: make a change first.");
    const { json, timeMs } = last;
    const record: FeedRecord = JSON.parse(json);
    if (record.snapshot && !options.snapshots) return "skipped";
    return run((delivery) => {
      delivery.offer({ id: [lsn, 0], record, timeMs, sizeBytes: json.length, extra: { json } }, lsn);
      return delivery.drain();
    });
  }

  async function send(write: Write, snapshot = false): Promise<Outcome> {
    last = { json: String(encoder.encode(write, endingOf(++lsn, snapshot))?.payload), timeMs: Date.now() };
    return redeliver();
  }

  return {
    insert: (ns, after) => send({ op: "insert", ns, id: after._id, after }),
    update: (ns, before, after) => send({ op: "update", ns, id: after._id, before, after }),
    delete: (ns, before) => send({ op: "delete", ns, id: before._id, before }),
    snapshot: (ns, after) => send({ op: "insert", ns, id: after._id, after }, true),
    notice: async (notice) => void (await run((delivery) => delivery.notify({ ...notice, partition: 0 }, lsn))),
    redeliver,
    deadLetters,
  };
}
