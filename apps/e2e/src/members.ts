import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { FeedSection } from "@kova-feed/protocol";
import type { GroupHistory, Handling } from "@kova-feed/testkit";
import { Child, until } from "@kova-feed/testkit";

export interface MemberPlan {
  kind: "listen" | "watch" | "http";
  name: string;
  journal: string;
  config: FeedSection;
  mongoUri: string;
  redisUrl: string;
  partitions: number;
  leaseMs: number;
}

export interface JournalLine {
  handled?: Handling;
  gap?: GroupHistory["gaps"][number];
  released?: string;
  holding?: number[];
}

export interface Member {
  name: string;
  child: Child;
  /** Undefined until it has joined. */
  holding: number[] | undefined;
  /** When it first called its handler under each lease that it has held. */
  firstCallsMs: Map<string, number>;
  /** The open journal, and what has been read of a line that is not whole yet. */
  file: number;
  rest: string;
}

const programOf = (kind: MemberPlan["kind"]) =>
  fileURLToPath(new URL(`../dist/${kind === "http" ? "worker" : "member"}.js`, import.meta.url));

/** The processes of one group, and what their journals say. */
export class Members implements AsyncDisposable {
  readonly history: GroupHistory;
  readonly handled = new Set<string>();
  readonly live: Member[] = [];
  readonly #plan: Omit<MemberPlan, "name" | "journal">;
  readonly #directory: string;
  #started = 0;

  constructor(plan: Omit<MemberPlan, "name" | "journal">, directory: string) {
    this.#plan = plan;
    this.#directory = directory;
    this.history = {
      name: plan.kind,
      leaseMs: plan.leaseMs,
      handlings: [],
      cleanTenures: new Set(),
      gaps: [],
      freezes: [],
    };
  }

  async add(): Promise<void> {
    const name = `${this.#plan.kind}-${++this.#started}`;
    const journal = join(this.#directory, name);
    const file = openSync(journal, "w+");
    const child = new Child([programOf(this.#plan.kind), JSON.stringify({ ...this.#plan, name, journal })]);
    const member: Member = { name, child, file, holding: undefined, firstCallsMs: new Map(), rest: "" };
    this.live.push(member);
    await this.until(`${name} has joined`, () => member.holding);
  }

  async remove(member: Member, how: "kill" | "stop"): Promise<void> {
    await member.child[how]();
    this.#read(member);
    closeSync(member.file);
    this.live.splice(this.live.indexOf(member), 1);
  }

  /** Waits on what the journals say. Fails at once if a member has ended by itself. */
  async until(what: string, holds: () => unknown): Promise<void> {
    const died = () => this.live.find(({ child }) => !child.running);
    await until(what, () => {
      for (const member of this.live) this.#read(member);
      return holds() || died();
    });
    if (died()) throw new Error(`${died()?.name} ended by itself:\n${died()?.child.stderr}`);
  }

  /** Waits until every partition is held and the shares are even. */
  settled(): Promise<void> {
    return this.until(`the ${this.#plan.kind} group has settled`, () => {
      // Its gateway holds them.
      if (this.#plan.kind === "http") return true;
      const shares = this.live.map(({ holding = [] }) => holding.length);
      const held = shares.reduce((sum, share) => sum + share);
      return held === this.#plan.partitions && Math.max(...shares) - Math.min(...shares) <= 1;
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.live].map((member) => this.remove(member, "kill")));
  }

  #read(member: Member): void {
    const lines = (member.rest + readFileSync(member.file, "latin1")).split("\n");
    member.rest = lines.pop() ?? "";
    for (const { handled, gap, released, holding } of lines.map((line): JournalLine => JSON.parse(line))) {
      if (gap) this.history.gaps.push(gap);
      if (released) this.history.cleanTenures.add(released);
      member.holding = holding ?? member.holding;
      if (!handled) continue;
      this.history.handlings.push(handled);
      this.handled.add(handled.token);
      if (!member.firstCallsMs.has(handled.tenure)) member.firstCallsMs.set(handled.tenure, handled.beganMs);
    }
  }
}
