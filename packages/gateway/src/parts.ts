// The health and the metrics of one process, gathered from its parts: a relay, a gateway, webhooks and copies.

import type { ListenerStatus } from "@kova-feed/delivery";
import type { Problem } from "@kova-feed/protocol";
import { GroupMeters } from "./group-meters.ts";
import { metricsText, type Sample } from "./metrics.ts";

/** It has a problem's code and not its reason, which may name a document. `/healthz` needs no token. */
export interface PartHealth {
  healthy: boolean;
  state: string;
  code?: string | undefined;
}

export interface ProcessHealth {
  healthy: boolean;
  problem?: Problem | undefined;
  parts: (PartHealth & { name: string })[];
}

/** Both must answer within a few seconds, whatever the servers do. */
type Check = () => PartHealth | Promise<PartHealth>;
type Source = () => Sample[] | Promise<Sample[]>;

const STARTING: PartHealth = { healthy: false, state: "starting" };

function healthOfMember({ state, problem }: Pick<ListenerStatus, "state" | "problem">): PartHealth {
  return { healthy: !problem && (state === "active" || state === "standby"), state, code: problem?.code };
}

export class Parts {
  readonly meters = new GroupMeters();
  readonly #checks = new Map<string, Check>();
  readonly #ofFeed: Source[] = [];
  readonly #own: Source[] = [];

  /** Each of these is unhealthy until it has a check, so a part that is slow to start is never overlooked. */
  constructor(expected: readonly string[]) {
    for (const name of expected) this.#checks.set(name, () => STARTING);
  }

  setCheck(name: string, check: Check): void {
    this.#checks.set(name, check);
  }

  setMember(group: string, member: { status(): ListenerStatus }): void {
    this.setCheck(group, () => healthOfMember(member.status()));
  }

  /** For metrics that are read from Iggy. They have names, so they count in place of a part's own of the same kind. */
  addFeedSamples(source: Source): void {
    this.#ofFeed.push(source);
  }

  addOwnSamples(source: Source): void {
    this.#own.push(source);
  }

  async health(): Promise<ProcessHealth> {
    const parts = await Promise.all([...this.#checks].map(async ([name, check]) => ({ name, ...(await check()) })));
    const ill = parts.find(({ healthy }) => !healthy);
    if (!ill) return { healthy: true, parts };
    const problem = {
      code: ill.code ?? "BUSY",
      reason: `The part ${JSON.stringify(ill.name)} of this process ${ill.code ? "cannot do its work" : `is ${ill.state}`}.`,
      fix: "See the log of this process, or run `kova-feed status`.",
    };
    return { healthy: false, problem, parts };
  }

  async metrics(): Promise<string> {
    const sources = [...this.#ofFeed, ...this.#own, () => this.#healthSamples()];
    const samples = await Promise.all(sources.map((source) => source()));
    return (await metricsText(samples.flat())) + (await this.meters.text());
  }

  async #healthSamples(): Promise<Sample[]> {
    const { parts } = await this.health();
    const help = "1 if this part of the process can do its work.";
    return [["part_healthy", help, parts.map(({ name, healthy }) => [name, Number(healthy)])]];
  }
}
