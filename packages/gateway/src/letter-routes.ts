import { GroupAdmin } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import type { Logger } from "@kova-feed/protocol";
import { type Static, Type } from "@sinclair/typebox";
import pLimit from "p-limit";
import { type App, refusal } from "./app.ts";
import { DeadLetters, DeadLettersQuery, LetterIds, LetterIdsQuery, LettersBody, LIMITS, REFUSALS } from "./schemas.ts";

const SHOWN_PAYLOAD_LENGTH = 2_000;
const MOST_WAITING = 100;
const LOGGED_IDS = 1_000;
/** Room for the most ids of the longest kind. */
const BODY_BYTES = 32 * LIMITS.letterIds;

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
      for await (const letter of admin.deadLetters(id === undefined ? undefined : [id], { skip, limit: limit + 1 })) {
        if (items.length >= limit) return { items, more: true };
        const payload = id === undefined ? letter.payload.slice(0, SHOWN_PAYLOAD_LENGTH) : letter.payload;
        items.push({
          ...letter,
          key: letter.key?.slice(0, SHOWN_PAYLOAD_LENGTH),
          payload,
          truncated: payload !== letter.payload,
        });
      }
      return { items, more: false };
    }),
  );

  const listIds = {
    summary: "The ids of a group's dead letters, to redrive or discard just those",
    querystring: LetterIdsQuery,
    response: { 200: LetterIds, ...REFUSALS },
  };
  app.get("/v1/dead-letters/ids", { schema: listIds }, async ({ query: { group } }) => {
    const ids = await inTurn(reading, group, (admin) => admin.deadLetterIds(LIMITS.letterIds + 1));
    return { ids: ids.slice(0, LIMITS.letterIds), more: ids.length > LIMITS.letterIds };
  });

  const summaries = { redrive: "Have a group handle dead letters again", discard: "Give dead letters up for good" };
  for (const action of ["redrive", "discard"] as const) {
    const schema = {
      summary: summaries[action],
      security: [{ admin: [] }],
      body: LettersBody,
      response: { 204: Type.Null(), ...REFUSALS },
    };
    app.post(`/v1/dead-letters/${action}`, { schema, bodyLimit: BODY_BYTES }, async ({ body }, reply) => {
      const { group } = body;
      // Letters that arise while this request waits for its turn were not meant.
      const ids = body.ids === "all" ? await inTurn(reading, group, (admin) => admin.deadLetterIds()) : body.ids;
      const skipMissing = body.ids === "all" || body.skipMissing;
      await inTurn(changing, group, (admin) => admin[action](ids, { skipMissing }));
      const fields = { group, count: ids.length, ids: ids.slice(0, LOGGED_IDS) };
      logger.info(fields, `The admin token was used to ${action} dead letters.`);
      return reply.code(204).send(null);
    });
  }
}
