import { compileCondition } from "@kova-feed/condition";
import { UnrecoverableError } from "@kova-feed/delivery";
import { parseFrom } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { Type } from "@sinclair/typebox";
import type { App } from "./app.ts";
import type { HttpGroups } from "./http-groups.ts";
import { AckBody, GroupParams, LIMITS, NackBody, PullBody, Pulled, REFUSALS } from "./schemas.ts";
import { dropWhenStalled, type Traffic } from "./traffic.ts";

const BODY_BYTES = 16 * 1024;

export function addGroupRoutes(app: App, groups: HttpGroups, traffic: Traffic): void {
  const pull = {
    summary: "Take a batch of a group's changes",
    params: GroupParams,
    body: PullBody,
    response: { 200: Pulled, ...REFUSALS },
  };
  app.post("/v1/groups/:name/pull", { schema: pull, bodyLimit: BODY_BYTES }, async ({ params, body }, reply) => {
    const { when, from = "now", limit = 100, wait = 0, ackWithin = 30 } = body;
    // First, since a condition that is too deep cannot even be measured.
    compileCondition(when, { safeOnly: true });
    if (JSON.stringify([when]).length > LIMITS.whenLength + 2)
      throw new FeedError("BAD_CONDITION", `when is over ${LIMITS.whenLength} characters.`, "Filter in the worker.");
    const wish = { when, from: parseFrom(from) };
    const ask = { limit, waitMs: wait * 1000, ackWithinMs: ackWithin * 1000, signal: traffic.admit(reply) };
    const {
      items = [],
      id: batch = null,
      keys = [],
      attempt,
      redriven,
    } = (await groups.pull(params.name, wish, ask)) ?? {};
    traffic.count(items.length);
    dropWhenStalled(reply.raw);
    // Sent as text: parsing and writing a record again would reorder its integer-like keys.
    const text = `{"items":[${items.join()}],${JSON.stringify({ batch, keys, attempt, redriven }).slice(1)}`;
    return reply.type("application/json; charset=utf-8").send(text as never);
  });

  const answer = { params: GroupParams, response: { 204: Type.Null(), ...REFUSALS } };
  const ack = { ...answer, summary: "Say that a batch is handled", body: AckBody };
  app.post("/v1/groups/:name/ack", { schema: ack }, async ({ params, body }, reply) => {
    groups.held(params.name, body.batch).settle();
    return reply.code(204).send(null);
  });

  const nack = { ...answer, summary: "Have a batch delivered again, or give it up", body: NackBody };
  app.post("/v1/groups/:name/nack", { schema: nack, bodyLimit: BODY_BYTES }, async ({ params, body }, reply) => {
    const { error: message = "A worker refused it.", retryAfter = 0, giveUp } = body;
    const batch = groups.held(params.name, body.batch);
    // A notice cannot be a dead letter.
    const error = giveUp && !batch.isNotice ? new UnrecoverableError(message) : new Error(message);
    batch.settle({ error: Object.assign(error, { stack: "", retryAfterMs: retryAfter * 1000 }) });
    return reply.code(204).send(null);
  });
}
