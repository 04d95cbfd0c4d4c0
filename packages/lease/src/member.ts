import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { isFeedError } from "@kova-feed/protocol";
import { Bell, type Trouble } from "@kova-feed/protocol/internal";
import { Candidate, type Sighting, type Terms } from "./candidate.ts";
import type { Lease } from "./lease.ts";
import type { Register } from "./register.ts";
import { leaseToAskFor } from "./share.ts";

const LOOK_EVERY_MS = 200;

export interface MemberOptions extends Omit<Terms, "member"> {
  registers: readonly Register[];
  trouble: Trouble;
  /** The checkpoint for a register that has never had one. */
  firstCheckpoint(index: number): Promise<unknown>;
  /** Runs while the lease is held, and returns soon after `lease.leaving` aborts. A rejection ends the member. */
  work(lease: Lease, index: number): Promise<void>;
  /** Whether the member may compete at present. */
  eligible?(): boolean;
}

export function newMemberName(): string {
  return `${hostname()}:${process.pid}:${randomBytes(4).toString("hex")}`;
}

/** One of several processes that share a set of leases evenly. */
export class Member {
  readonly name = newMemberName();
  readonly #options: MemberOptions;
  readonly #candidates: Candidate[];
  readonly #held = new Map<number, { lease: Lease; ended: Promise<void> }>();
  readonly #stopping = new AbortController();
  readonly #bell = new Bell();
  #failure: { error: unknown } | undefined;

  constructor(options: MemberOptions) {
    const { registers, leaseMs, switchAfterMs, trouble } = options;
    this.#options = options;
    const terms = { member: this.name, leaseMs, switchAfterMs };
    this.#candidates = registers.map((register) => new Candidate(register, terms, trouble));
  }

  /** The indexes of the leases held. */
  get holding(): number[] {
    return [...this.#held.keys()].sort((a, b) => a - b);
  }

  /** Resolves, to the checkpoints, once every register has one. Retries while the store is down. */
  async join(signal?: AbortSignal): Promise<unknown[]> {
    const { trouble, firstCheckpoint } = this.#options;
    for (const [index, candidate] of this.#candidates.entries()) {
      await trouble.retry(() => candidate.seed(() => firstCheckpoint(index)), signal);
    }
    return this.#candidates.map(({ checkpoint }) => checkpoint);
  }

  /** Competes and works until `stop`. Every lease has been given up by the time that this settles. */
  async run(): Promise<void> {
    const { trouble, eligible = () => true } = this.#options;
    const stopping = this.#stopping.signal;
    while (!stopping.aborted) {
      try {
        if (eligible()) await this.#compete();
      } catch (error) {
        if (isFeedError(error) && error.retriable) trouble.failed(error);
        else this.fail(error);
      }
      await this.#bell.wait(stopping, this.#held.size < this.#candidates.length ? LOOK_EVERY_MS : undefined);
    }
    await Promise.all([...this.#held.values()].map(({ ended }) => ended));
    if (this.#failure) throw this.#failure.error;
  }

  stop(): void {
    this.#stopping.abort();
    for (const { lease } of this.#held.values()) lease.leave();
  }

  async #compete(): Promise<void> {
    if (this.#held.size === this.#candidates.length) return;
    const looks = await Promise.allSettled(this.#candidates.map((candidate, index) => this.#try(candidate, index)));
    const sightings = looks.map((look) => {
      if (look.status === "rejected") throw look.reason;
      return look.value;
    });
    this.#options.trouble.cleared();
    const wanted = leaseToAskFor(sightings, this.name);
    if (wanted !== undefined && !this.#stopping.signal.aborted) await this.#candidates[wanted]?.want();
  }

  async #try(candidate: Candidate, index: number): Promise<Sighting> {
    const mine = { owner: this.name, moving: false, overdue: false };
    if (this.#held.has(index)) return mine;
    const sighting = await candidate.look();
    if (sighting.owner !== null || this.#stopping.signal.aborted) return sighting;
    const lease = await candidate.take();
    if (!lease) return sighting;
    if (this.#stopping.signal.aborted) lease.leave();
    this.#held.set(index, { lease, ended: this.#hold(candidate, lease, index) });
    return mine;
  }

  async #hold(candidate: Candidate, lease: Lease, index: number): Promise<void> {
    try {
      await this.#options.work(lease, index);
    } catch (error) {
      if (!isFeedError(error, "LEASE_LOST")) this.fail(error);
    }
    await candidate.release(lease);
    this.#held.delete(index);
    this.#bell.ring();
  }

  /** Stops, and makes `run` reject. */
  fail(error: unknown): void {
    this.#failure ??= { error };
    this.stop();
  }
}
