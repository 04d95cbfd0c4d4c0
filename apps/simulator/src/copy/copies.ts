// The members of a copy's group, and a `verify` that is run again and again.

import { settingsOf } from "@kova-feed/config";
import { joinCopy, type MemberOptions, type Verification, verify } from "@kova-feed/copy";
import type { Listener } from "@kova-feed/delivery";
import { isFeedError } from "@kova-feed/protocol";
import { handleOf, sleep } from "@kova-feed/runtime";
import { Fleet, type Instance } from "../programs/fleet.ts";
import { Group } from "../programs/group.ts";
import { AUDIT_NS, DB, NS } from "../servers/oplog.ts";
import type { World } from "../world.ts";
import { contentsOf, destinationIn } from "./destination.ts";
import { editByHand, editsIn } from "./hand-edits.ts";
import { judgeStatus } from "./status-rule.ts";

const KINDS = ["missing", "extra", "different"] as const;

export class Copies extends Group {
  readonly verifiers: Fleet;
  /** When each `verify` that gave a verdict had begun. */
  readonly verifiedFromMs: number[] = [];

  constructor(world: World) {
    super(world, "listen");
    this.verifiers = new Fleet(world, "verify", (instance) => this.#verify(instance));
  }

  override start(): void {
    // While a lone member is down, `verify` does its work.
    if (this.world.dice.chance(0.3)) this.fleet.start(0);
    else super.start();
    this.verifiers.start(0);
    this.world.operator.onStatus = (askedAtMs) => judgeStatus(this.world, askedAtMs);
  }

  override hasHandled(token: string): boolean {
    const { rows, deletedByHand } = contentsOf(this.world.target).tables.get(NS) ?? {};
    const ids = [...(rows?.values() ?? [])].map(({ _id }) => String(_id)).concat(...(deletedByHand?.values() ?? []));
    return ids.some((id) => token.startsWith(`${id}#`));
  }

  protected override async join(instance: Instance): Promise<Listener> {
    const options = await this.#optionsFor(instance);
    const { done, scope, status } = await joinCopy(options);
    return handleOf(done, { scope, logger: options.logger }, { status });
  }

  async #optionsFor({ process, stopping }: Instance): Promise<MemberOptions> {
    const { world } = this;
    const logger = world.loggerOf(process);
    const sections = new Map([[`${DB}.*`, { columns: [], isAuto: true, except: [AUDIT_NS] }]]);
    const plan = { name: "c", feed: "kova/changes", sections };
    const store = await world.iggy.openStoreFor(process)(settingsOf(world.config), logger);
    const destination = destinationIn(world.target, process, world.plan.mergeLimit ?? Infinity);
    return { plan, store, destination, leaseMs: world.plan.leaseMs, signal: stopping.signal, logger };
  }

  async #verify(instance: Instance): Promise<void> {
    const { world } = this;
    const { dice, target, scheduler } = world;
    await sleep(dice.between(0, 6_000), instance.stopping.signal);
    const options = await this.#optionsFor(instance);
    if (dice.chance(0.6)) editByHand(world);
    const fromMs = scheduler.nowMs;
    const { commits } = target;
    const before = editsIn(contentsOf(target));
    try {
      const found = await verify({ ...options, repair: dice.chance(0.4) });
      world.log(`verify says ${JSON.stringify(found)}`);
      // A restore replaces the list, and may have taken edits back or brought others again.
      if (target.commits === commits) this.#judge(found, before);
      if (found.tables.every(({ unverified }) => !unverified)) this.verifiedFromMs.push(fromMs);
    } catch (error) {
      if (!isFeedError(error)) throw error;
      world.log(`verify gives up: ${error.reason}`);
    }
  }

  /** A reload may mend an edit meanwhile, so a verdict lies between the edits at its start and those at its end. */
  #judge({ tables, repaired }: Verification, before: string[]): void {
    const found = tables.flatMap((table) =>
      KINDS.flatMap((kind) => table[kind].ids.map((id) => `${kind} ${table.ns} ${id}`)),
    );
    const isVerified = (edit: string) => tables.some(({ ns, unverified }) => !unverified && edit.includes(` ${ns} `));
    const remaining = editsIn(contentsOf(this.world.target)).filter(isVerified);
    const complain = (example: string) => this.world.complain("verify's verdict is true", example);
    for (const each of found) if (!before.includes(each)) complain(`it makes up: ${each}`);
    for (const each of remaining) if (repaired || !found.includes(each)) complain(`it leaves: ${each}`);
  }
}
