import { disturb, type Fault } from "../faults/fault.ts";
import { restart } from "../faults/processes.ts";

const inBank: Fault["needs"] = ({ bank }) => bank !== undefined;

const onRequest = (kind: "cut" | "lose reply", route?: RegExp): Fault => ({
  needs: inBank,
  strike: (world, { struck }) =>
    disturb(world, { server: world.target, effect: { kind }, route, onHit: struck }, 1_000),
});

export const TARGET_REQUEST_FAULTS: Record<string, Fault> = {
  "cut a request to the target": onRequest("cut"),
  "lose the reply to a commit": onRequest("lose reply", /COMMIT/),
};

export const TARGET_FAULTS: Record<string, Fault> = {
  "a commit arrives after its timeout": {
    needs: inBank,
    strike(world, { struck }) {
      const effect = { kind: "delay request", ms: world.dice.between(2_000, 13_000) } as const;
      return disturb(world, { server: world.target, effect, route: /COMMIT/, onHit: struck }, 1_000);
    },
  },
  "kill the target": {
    needs: inBank,
    strike(world, { struck }) {
      if (!world.target.up) return undefined;
      struck();
      return restart(world, world.target);
    },
  },
  "restore the target": {
    needs: inBank,
    async strike(world, { struck }) {
      const { target, dice } = world;
      // A restore reads again what a loss has taken since, or whose gap has been settled.
      const mayRestore = () => target.up && world.losses.length === 0;
      // A backup from before a group's first row stops that group.
      if (!mayRestore() || target.rowCount < (world.plan.bank?.wholeTransactions ? 1 : world.plan.partitions)) return;
      target.backUp();
      await world.sleep(dice.between(100, 6_000));
      if (!mayRestore()) return;
      struck();
      await restart(world, target, () => target.restore(world.scheduler.nowMs));
    },
  },
};
