import { GroupAdmin } from "@kova-feed/admin";
import type { Store } from "@kova-feed/log";
import type { Logger } from "@kova-feed/protocol";
import { type Static, Type } from "@sinclair/typebox";
import pLimit from "p-limit";
import { type App, refusal } from "./app.ts";
import { DeadLetters, DeadLettersQuery, LettersBody, REFUSALS } from "./schemas.ts";

const SHOWN_PAYLOAD_LENGTH = 2_000;
const MOST_WAITING = 100;

export function addLetterRoutes(app: App, store: Store, logger: Logger): void {
  // Letters can be large, so only one request reads them at a time. A change may wait long for a lease, so it has its own turn.
  const [reading, changing] = [pLimit(1), pLimit(1)];
  function inTurn<T>(turns: pLimit.Limit, group: string, work: (admin: GroupAdmin) => Promise<T>): Promise<T> {
    if (turns.pendingCount >= MOST_WAITING)
      throw refusal(429, "BUSY", "Too many requests wait for dead letters.", "Try again later.");
    return turns(async () => work(await GroupAdmin.open(store, group, logger)));
  }

  const list = {
    summary: "A group's dead letters, oldest first, or one of them in full",
    querystring: DeadLettersQuery,
    response: { 200: DeadLetters, ...REFUSALS },
  };
  app.get("/v1/dead-letters", { schema: list }, ({ query: { group, id, skip = 0, limit = 20 } }) =>
    inTurn(reading, group, async (admin) => {
      const items: Static<typeof DeadLetters>["items"] = [];
      let passed = 0;
      for await (const letter of admin.deadLetters(id === undefined ? undefined : [id])) {
        if (passed++ < skip) continue;
        if (items.length >= limit) return { items, more: true };
        const payload = id === undefined ? letter.payload.slice(0, SHOWN_PAYLOAD_LENGTH) : letter.payload;
        items.push({ ...letter, payload, truncated: payload !== letter.payload });
      }
      return { items, more: false };
    }),
  );

  const summaries = { redrive: "Have a group handle dead letters again", discard: "Give dead letters up for good" };
  for (const action of ["redrive", "discard"] as const) {
    const schema = {
      summary: summaries[action],
      security: [{ admin: [] }],
      body: LettersBody,
      response: { 204: Type.Null(), ...REFUSALS },
    };
    app.post(
      `/v1/dead-letters/${action}`,
      { schema, bodyLimit: 64 * 1024 },
      async ({ body: { group, ids } }, reply) => {
        await inTurn(changing, group, (admin) => admin[action](ids === "all" ? undefined : ids));
        logger.info({ group, ids }, `The admin token was used to ${action} dead letters.`);
        return reply.code(204).send(null);
      },
    );
  }
}
