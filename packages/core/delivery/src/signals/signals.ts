/**
 * Sends what one member does to whoever observes it: the application's OpenTelemetry SDK, and a command's `/metrics`.
 * If nobody does, a handler is called directly, with no look at the clock and no further promise.
 */

import { clock } from "@kova-feed/runtime";
import { type MeterProvider, metrics } from "@opentelemetry/api";
import { meterIn } from "./application-meter.ts";
import type { GroupCounter, GroupMeter } from "./meter.ts";
import { applicationTracer, callInSpan, type Subject } from "./spans.ts";

type HandledJob = { wanted: readonly { source: { timeMs: number } }[] };

export class Signals {
  /** Empty for a listener with no group. */
  readonly group: string;
  readonly #ofCommand: GroupMeter | undefined;
  #provider: MeterProvider | undefined;
  #meters: GroupMeter[] = [];

  constructor(group: string, ofCommand: GroupMeter | undefined) {
    this.group = group;
    this.#ofCommand = ofCommand;
  }

  /** Has the counters appear at 0, before anything is counted. */
  begin(): void {
    this.#currentMeters();
  }

  count(counter: GroupCounter): void {
    for (const meter of this.#currentMeters()) meter.add(counter, 1);
  }

  handled(jobs: readonly HandledJob[], changes: number): void {
    for (const meter of this.#currentMeters()) {
      meter.add("handled", changes);
      const nowMs = clock.wallTime();
      for (const { source } of jobs.flatMap(({ wanted }) => wanted)) {
        // The database's clock may be ahead of this one.
        meter.record("commit_to_handled", Math.max(0, nowMs - source.timeMs) / 1000);
      }
    }
  }

  /** Makes one call of a handler. */
  observe(subject: Subject, call: () => unknown): unknown {
    const tracer = applicationTracer();
    const measured = this.#currentMeters().length > 0 ? () => this.#measure(call) : call;
    return tracer ? callInSpan(tracer, this.group, subject, measured) : measured();
  }

  async #measure(call: () => unknown): Promise<void> {
    const beganMs = clock.now();
    try {
      await call();
    } finally {
      const seconds = (clock.now() - beganMs) / 1000;
      for (const meter of this.#meters) meter.record("handler_duration", seconds);
    }
  }

  /** An instrument that was made before the SDK was registered stays mute, so they are made anew for each provider. */
  #currentMeters(): GroupMeter[] {
    const provider = metrics.getMeterProvider();
    if (provider === this.#provider) return this.#meters;
    this.#provider = provider;
    this.#meters = [this.#ofCommand, meterIn(provider, this.group)].filter((meter) => meter !== undefined);
    return this.#meters;
  }
}
