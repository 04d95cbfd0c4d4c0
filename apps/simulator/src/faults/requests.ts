import { DENIAL, FOREIGN_REPLIES } from "@kova-feed/testkit";
import type { Dice } from "../machine/dice.ts";
import type { Effect, Endpoint } from "../machine/network.ts";
import { serverError } from "../servers/stream-cursor.ts";
import type { World } from "../world.ts";
import type { Fault } from "./fault.ts";
import { answering, disturb, hasRelay } from "./fault.ts";

// Faults that meet one request, or one call of a handler.

/** Most requests are idle polls, so a fault often picks a kind that matters more. */
const IGGY_ROUTES = [
  undefined,
  undefined,
  /^POST \S+\/changes(\.notices)?\/messages/,
  /\.(group|relay)\./,
  /^POST|flush/,
];
const WAITS_FOR_A_REQUEST_MS = 1_000;

function onRequest(serverOf: (world: World) => Endpoint, effectOf: (dice: Dice) => Effect, route?: RegExp): Fault {
  return {
    strike(world, { struck }) {
      const server = serverOf(world);
      const chosen = route ?? (server === world.iggy ? world.dice.pick(IGGY_ROUTES) : undefined);
      return disturb(
        world,
        { server, effect: effectOf(world.dice), route: chosen, onHit: struck },
        WAITS_FOR_A_REQUEST_MS,
      );
    },
  };
}

function anyServer({ dice, plan, iggy, mongo, redis }: World): Endpoint {
  if (plan.watches && dice.chance(0.15)) return redis;
  return plan.publisher === "relay" && dice.chance(0.2) ? mongo : iggy;
}

const delayMs = (dice: Dice) => dice.between(10, dice.chance(0.03) ? 3_000 : 300);

export const REQUEST_FAULTS: Record<string, Fault> = {
  "cut a request": onRequest(anyServer, () => ({ kind: "cut" })),
  "lose a reply": onRequest(anyServer, () => ({ kind: "lose reply" })),
  "delay a request": onRequest(anyServer, (dice) => ({ kind: "delay request", ms: delayMs(dice) })),
  "delay a reply": onRequest(anyServer, (dice) => ({ kind: "delay reply", ms: delayMs(dice) })),
  "a proxy answers in Iggy's place": onRequest(
    ({ iggy }) => iggy,
    (dice) => answering(dice.pick(FOREIGN_REPLIES)),
  ),
  "Iggy denies a topic once": onRequest(
    ({ iggy }) => iggy,
    () => answering(DENIAL),
    /\/topics\//,
  ),
  "MongoDB is overloaded": {
    needs: hasRelay,
    ...onRequest(
      ({ mongo }) => mongo,
      () => ({ kind: "answer", reply: serverError(462, "too many requests") }),
    ),
  },
};

/** These hold work up for seconds, so they come as seldom as a crash does. */
export const SLOW_REQUEST_FAULTS: Record<string, Fault> = {
  "a request gets no answer": onRequest(anyServer, () => ({ kind: "swallow" })),
  "a request arrives after its timeout": onRequest(
    ({ iggy }) => iggy,
    (dice) => ({ kind: "delay request", ms: dice.between(2_000, 13_000) }),
    /^POST \S+\/messages/,
  ),
  "a handler throws": {
    async strike(world, { struck }) {
      const group = world.dice.pick(world.groups);
      if (group.mischief) return;
      let left = world.dice.whole(1, 4);
      group.mischief = () => {
        if (left-- <= 0) return undefined;
        struck();
        return "throw";
      };
      await world.until(() => left <= 0, 2_000);
      group.mischief = undefined;
    },
  },
};
