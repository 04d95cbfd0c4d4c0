import { setTimeout as sleep } from "node:timers/promises";
import { adminCommand, nowMs, type ProxyFault, pick, until } from "@kova-feed/testkit";
import { sessionsOf } from "./command.ts";
import { DATA_FAULTS } from "./data-faults.ts";
import type { Member, Members } from "./members.ts";
import type { Rig } from "./rig.ts";
import type { Fault, Strike } from "./strike.ts";

const LONG_OUTAGE_MS = 5_500;

const limitFor = (how: "kill" | "stop", leaseMs: number) => (how === "kill" ? leaseMs + 2_000 : 1_000);

async function strikeRelay(rig: Rig, how: "kill" | "stop" | "freeze"): Promise<Strike> {
  const victim = await rig.activeRelay();
  const othersSessions = () => rig.relays.reduce((sum, relay) => sum + (relay === victim ? 0 : sessionsOf(relay)), 0);
  const [before, atMs] = [othersSessions(), nowMs()];
  victim.process.kill(({ kill: "SIGKILL", stop: "SIGTERM", freeze: "SIGSTOP" } as const)[how]);
  await until("a standby relay publishes", () => othersSessions() > before);
  const ms = nowMs() - atMs;
  if (how === "freeze") {
    victim.process.kill("SIGCONT");
    return { atMs, hit: "publishing" };
  }
  await victim.ended;
  await rig.restartRelay(victim);
  return { atMs, hit: "publishing", takeover: { ms, limitMs: limitFor(how, rig.leaseMs.relay) } };
}

/** Resolves to the time by which others held all of the victim's partitions, and one of them had called its handler. */
async function takenOver(group: Members, victim: Member, partitions: number[], struckAtMs: number): Promise<number> {
  const others = () => group.live.filter((each) => each !== victim);
  const isHeld = (partition: number) => others().some(({ holding }) => holding?.includes(partition));
  await group.until(`${victim.name} is taken over`, () => partitions.every(isHeld));
  const heldAtMs = nowMs();
  const callsMs = () =>
    others().flatMap(({ firstCallsMs }) => [...firstCallsMs.values()].filter((ms) => ms > struckAtMs));
  await group.until("an heir handles a change", () => callsMs().length > 0);
  return Math.max(heldAtMs, Math.min(...callsMs()));
}

function memberFaults(kind: "listen" | "watch"): Record<string, Fault> {
  const owner = (group: Members, random: () => number) =>
    pick(
      random,
      group.live.filter(({ holding }) => holding?.length),
    );
  const end =
    (how: "kill" | "stop"): Fault =>
    async ({ groups: { [kind]: group }, leaseMs }, random) => {
      const victim = owner(group, random);
      const [partitions, atMs] = [victim.holding ?? [], nowMs()];
      await group.remove(victim, how);
      const ms = (await takenOver(group, victim, partitions, atMs)) - atMs;
      while (group.live.length < 3) await group.add();
      return { atMs, hit: kind, takeover: { ms, limitMs: limitFor(how, leaseMs.member) } };
    };
  return {
    [`kill -9 a ${kind} member`]: end("kill"),
    [`remove a ${kind} member`]: end("stop"),
    [`freeze a ${kind} member`]: async ({ groups: { [kind]: group } }, random) => {
      const victim = owner(group, random);
      const fromMs = nowMs();
      victim.child.process.kill("SIGSTOP");
      await takenOver(group, victim, victim.holding ?? [], fromMs);
      victim.child.process.kill("SIGCONT");
      group.history.freezes.push({ member: victim.name, fromMs, untilMs: nowMs() });
      return { atMs: fromMs, hit: kind };
    },
    [`add a ${kind} member`]: async ({ groups: { [kind]: group } }) => {
      if (group.live.length > 3) await group.remove(group.live[0] as Member, "stop");
      await group.add();
      return { atMs: nowMs(), hit: kind };
    },
  };
}

/** Some outages are shorter than a lease and some are longer. */
const outage = (random: () => number) => sleep(random() < 0.75 ? 200 + random() * 1_500 : LONG_OUTAGE_MS);

function network(fault: ProxyFault): Fault {
  return async ({ proxy }, random) => {
    const [before, atMs] = [proxy.interrupted, nowMs()];
    proxy.break(fault);
    await outage(random);
    proxy.heal();
    return { atMs, hit: proxy.interrupted > before };
  };
}

async function restart(
  server: { kill(): Promise<void>; start(): Promise<void> },
  down: () => Promise<unknown>,
  hit: Strike["hit"],
) {
  const atMs = nowMs();
  await server.kill();
  await down();
  await server.start();
  return { atMs, hit };
}

/** These leave Iggy alone, so a run on a cluster has them too. */
export const PROCESS_FAULTS: Record<string, Fault> = {
  "kill -9 the relay": (rig) => strikeRelay(rig, "kill"),
  "stop the relay": (rig) => strikeRelay(rig, "stop"),
  "freeze the relay past its lease": (rig) => strikeRelay(rig, "freeze"),
  "kill -9 the primary": async ({ mongo }) => restart((await mongo.primary()).server, mongo.primary, "writes"),
  "step the primary down": async ({ mongo }) => {
    const atMs = await until("the primary steps down", async () => {
      const [{ uri }, askedAtMs] = [await mongo.primary(), nowMs()];
      await adminCommand(uri, { replSetStepDown: 4, secondaryCatchUpPeriodSecs: 3 });
      return askedAtMs;
    });
    return { atMs, hit: "writes" };
  },
  "kill -9 Redis": ({ redis }, random) => restart(redis.server, () => outage(random), "watch"),
  "kill -9 an HTTP worker": async ({ groups: { http } }, random) => {
    const atMs = nowMs();
    await http.remove(pick(random, http.live), "kill");
    await http.add();
    return { atMs, hit: "http" };
  },
  "kill -9 the gateway": async ({ restartGateway }) => {
    const atMs = nowMs();
    await restartGateway();
    return { atMs, hit: "http" };
  },
  ...memberFaults("listen"),
  ...memberFaults("watch"),
};

export const FAULTS: Record<string, Fault> = {
  ...PROCESS_FAULTS,
  "kill -9 Iggy": ({ iggy }, random) => restart(iggy.server, () => outage(random), "publishing"),
  "lose replies": network("lose_replies"),
  "delay replies": network("hold_replies"),
  "delay requests": network("hold_requests"),
  "stall connections": async ({ proxy, flowing }) => {
    const [before, atMs] = [proxy.interrupted, nowMs()];
    proxy.stall();
    await flowing();
    return { atMs, hit: proxy.interrupted > before };
  },
  ...DATA_FAULTS,
};
