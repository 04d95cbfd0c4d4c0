// Each webhook is a group of its own, so several gateways share its work. This decides what follows each answer.

import { setMaxListeners } from "node:events";
import { type Condition, namespacesIn } from "@kova-feed/condition";
import { type Context, type HostedContext, type Listener, UnrecoverableError } from "@kova-feed/delivery";
import { GroupAdmin } from "@kova-feed/group";
import { type ListenOptions, listen } from "@kova-feed/listener";
import { parseFrom, type Store } from "@kova-feed/log";
import { FeedError, type FeedSection, type Logger, type PlacedNotice, type WebhookSection } from "@kova-feed/protocol";
import { clock, durationMs, messageOf, randomText, sleep, traceIn, withDependencies } from "@kova-feed/runtime";
import type { Parts } from "./parts.ts";
import { type Answer, type Message, WebhookSender } from "./webhook-sender.ts";
import { bodyMaker, keyOfNotice, noticeWithin, termsOf } from "./webhook-share.ts";

const GONE = 410;
const PAUSED_WITHIN_MS = 10_000;

/** The least that the pauses before this attempt can have lasted. Only the count of attempts survives a takeover. */
function leastWaitedMs(attempt: number): number {
  const doubling = Math.min(attempt - 1, 9);
  return 50 * (2 ** doubling - 1) + 15_000 * (attempt - 1 - doubling);
}

function named(logger: Logger, webhook: string): Logger {
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    logger[level]({ ...fields, webhook }, `Webhook ${webhook}: ${message}`);
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

export async function startWebhook(
  webhook: WebhookSection,
  around: { config: FeedSection; store: Store; logger: Logger; signal: AbortSignal; parts: Parts },
): Promise<Pick<Listener, "stop" | "done">> {
  const { config, store, signal, parts } = around;
  const {
    name,
    attempts = Infinity,
    concurrency,
    from = "now",
    notices = "matching",
    give_up_on: final = [],
  } = webhook;
  const [group, logger, start] = [`webhook-${name}`, named(around.logger, name), parseFrom(from)];
  const retryForMs = webhook.retry_for === undefined ? Infinity : durationMs(webhook.retry_for);
  const bodyOf = bodyMaker(webhook);
  const sender = new WebhookSender(webhook);
  const firstTriedAtMs = new WeakMap<object, number>();
  let pausing: Promise<void> | undefined;

  /** The pause takes the lease from this member, which ends the call with no attempt used up. */
  async function sendUnlessGone(message: Message, context: Context): Promise<Answer> {
    const { stopping } = context as Context & HostedContext;
    setMaxListeners(0, stopping, context.signal);
    for (;;) {
      const answer = await sender.send(message, context.signal);
      if (answer.status !== GONE || final.includes(GONE)) return answer;
      pausing ??= GroupAdmin.open(store, group, logger)
        .then((admin) => admin.pause(answer.text))
        .catch((error) => logger.warn({}, `It could not be paused: ${messageOf(error)}`))
        .finally(() => {
          pausing = undefined;
        });
      await sleep(PAUSED_WITHIN_MS, stopping);
      stopping.throwIfAborted();
    }
  }

  /** Rejects with an `UnrecoverableError` once it is to be given up. */
  async function deliver(subject: object, message: Message, context: Context): Promise<void> {
    const sinceMs = firstTriedAtMs.get(subject) ?? clock.now() - leastWaitedMs(context.attempt);
    firstTriedAtMs.set(subject, sinceMs);
    const answer = await sendUnlessGone(message, context).catch((error): Answer => {
      if (context.signal.aborted || error === (context as Context & HostedContext).stopping.reason) throw error;
      return { status: 0, text: messageOf(error), isSuccess: false, retryAfterMs: 0 };
    });
    if (answer.isSuccess) return;
    const isOver = context.attempt >= attempts || final.includes(answer.status) || clock.now() - sinceMs >= retryForMs;
    const error =
      isOver && (subject as PlacedNotice).kind !== "gap" ? new UnrecoverableError(answer.text) : new Error(answer.text);
    throw Object.assign(error, { stack: "", retryAfterMs: answer.retryAfterMs });
  }

  async function onNotice(notice: PlacedNotice, context: Context): Promise<void> {
    if (notices === "none" && notice.kind !== "gap") return;
    if (notices === "none") {
      const text = `The webhook stops at a gap. Repair what was missed, then run \`kova-feed groups seek ${group}\`.`;
      throw Object.assign(new Error(text), { stack: "" });
    }
    // The receiver may be told less, and will ask what happened.
    if (notice.kind === "gap" && context.attempt === 1)
      logger.warn({ notice }, `A gap is sent to the receiver. ${notice.message ?? ""}`.trim());
    const patterns = notices === "all" ? undefined : namespacesIn(webhook.when);
    const shared = patterns ? noticeWithin(notice, patterns) : notice;
    const key = keyOfNotice(notice, shared);
    await deliver(notice, { kind: "notice", key, body: JSON.stringify(shared) }, context).catch((error) => {
      if (!(error instanceof UnrecoverableError)) throw error;
      logger.error({ notice }, `A ${notice.kind} notice was given up on. ${error.message}`);
    });
  }

  const options: ListenOptions = {
    ...{ config, logger, signal, group, attempts, concurrency, onNotice },
    from: start,
    when: webhook.when as Condition | undefined,
    notices: notices === "all" ? "all" : "matching",
    onChange(change, context) {
      const body = bodyOf(change, context.json);
      const trace = traceIn(change.context);
      return deliver(
        change,
        { kind: "record", key: change.idempotencyKey, body, redriven: context.redriven, trace },
        context,
      );
    },
  };
  const hosting = { terms: termsOf(webhook) };
  const meter = parts.meters.open(group);
  const listener = await listen(withDependencies(options, { hosting, meter })).catch(async (error) => {
    await sender[Symbol.asyncDispose]();
    throw error;
  });
  parts.setMember(group, listener);
  const done = listener.done.finally(() => Promise.all([pausing, sender[Symbol.asyncDispose]()]));
  const ended = done.catch(() => {});
  return { done, stop: () => listener.stop().then(() => ended) };
}

/** Sends one signed request of the kind "test", and gives the answer. It needs no Iggy. */
export async function testWebhook(
  config: FeedSection,
  name: string,
): Promise<Pick<Answer, "status" | "text" | "isSuccess">> {
  const webhook = config.webhook?.find((each) => each.name === name);
  if (!webhook)
    throw new FeedError(
      "NOT_FOUND",
      `There is no webhook ${JSON.stringify(name)}.`,
      "Give the name in a [[feed.webhook]].",
    );
  await using sender = new WebhookSender(webhook);
  const id = randomText(12);
  const body = JSON.stringify({ op: "insert", ns: "kova_feed.test", id, before: {}, after: { _id: id }, lsn: 0 });
  const { status, text, isSuccess } = await sender.send({ kind: "test", key: id, body }).catch((error) => {
    throw new FeedError(
      "UNREACHABLE",
      `The receiver gave no answer (${messageOf(error)}).`,
      "Check the webhook's url.",
    );
  });
  return { status, text, isSuccess };
}
