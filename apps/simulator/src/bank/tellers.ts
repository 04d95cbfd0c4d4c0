// A group whose handler only ever adds differences to the books in the target.

import type { Change, Context, Listener } from "@kova-feed/delivery";
import { listen } from "@kova-feed/listener";
import type { PlacedNotice } from "@kova-feed/protocol";
import { sleep, withDependencies } from "@kova-feed/runtime";
import { postingOf } from "@kova-feed/testkit";
import { watch } from "@kova-feed/watcher";
import type { Plan } from "../plan.ts";
import type { Instance } from "../programs/fleet.ts";
import { GROUP, Group } from "../programs/group.ts";
import type { Entry, Tx } from "./target.ts";

export class Tellers extends Group {
  override hasHandled(token: string): boolean {
    return this.world.target.commits.some((tx) =>
      tx.some((entry) => entry.kind === "posting" && entry.token === token),
    );
  }

  protected override join({ process, stopping }: Instance): Promise<Listener> {
    const { world } = this;
    const { plan, config, iggy, mongo, redis, target, dice } = world;
    const { leaseMs, batchSize, attempts, switchAfterMs, publisher } = plan;
    const bank = plan.bank as NonNullable<Plan["bank"]>;
    const write = (entries: Entry[], tx: Tx | undefined) => (tx ? tx.push(...entries) : target.write(process, entries));
    const handle = async (changes: Change[], { tx, signal }: Context & { tx?: Tx }) => {
      const postings = changes.map(postingOf);
      if (!changes[0]?.snapshot) await sleep(dice.between(1, dice.pick([5, 5, 60])), signal);
      await write(postings, tx);
      world.log(`${process.processName} posts ${postings.map(({ token }) => token)}`);
      if (tx && this.mischief?.([]) === "throw") throw new Error("The handler fails.");
    };
    const onNotice = async (
      { kind, reason, message, partition, load }: PlacedNotice,
      { tx }: Context & { tx?: Tx },
    ) => {
      world.log(`${process.processName} hears ${kind} ${reason ?? ""} ${message ?? ""}`);
      if (kind === "gap") this.history.gaps.push({ reason, partition, atMs: world.scheduler.nowMs });
      if (kind === "gap" || load?.last) await write([{ kind: kind === "gap" ? "gap" : "loaded" }], tx);
    };
    const common = {
      ...{ leaseMs, switchAfterMs, onNotice, group: GROUP, signal: stopping.signal, logger: world.loggerOf(process) },
      ...(batchSize > 1 || !bank.exactlyOnce
        ? { batchSize: batchSize * 10, onBatch: handle }
        : { onChange: (change: Change, context: Context) => handle([change], context) }),
      when: this.when,
      wholeTransactions: bank.wholeTransactions,
      ...(bank.exactlyOnce && { exactlyOnce: target.targetFor(process) }),
    };
    if (bank.reads === "watch")
      return watch({ ...common, client: mongo.clientFor(process), redis: redis.clientFor(process) });
    const from = publisher === "hook" && !bank.scans ? "start" : bank.snapshot ? "snapshot" : "now";
    const options = { ...common, config, attempts, from } as const;
    return listen(withDependencies(options, { openStore: iggy.openStoreFor(process) }));
  }
}
