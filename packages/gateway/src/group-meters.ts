// The counters and histograms of the groups that this process runs, for `/metrics`.

import { BUCKET_SECONDS, GROUP_COUNTERS, GROUP_HISTOGRAMS, type GroupMeter } from "@kova-feed/delivery";
import { Counter, Histogram, Registry } from "prom-client";

export class GroupMeters {
  readonly #registry = new Registry();
  readonly #counters = new Map<string, Counter>();
  readonly #histograms = new Map<string, Histogram>();

  constructor() {
    const common = { labelNames: ["name"], registers: [this.#registry] };
    for (const [key, help] of Object.entries(GROUP_COUNTERS)) {
      this.#counters.set(key, new Counter({ ...common, name: `kova_feed_group_${key}_total`, help }));
    }
    for (const [key, help] of Object.entries(GROUP_HISTOGRAMS)) {
      const name = `kova_feed_group_${key}_seconds`;
      this.#histograms.set(key, new Histogram({ ...common, name, help, buckets: BUCKET_SECONDS }));
    }
  }

  /** Its series begin at 0, since an alert sees no rise in one that begins at 1. */
  open(group: string): GroupMeter {
    const labels = { name: group };
    for (const counter of this.#counters.values()) counter.inc(labels, 0);
    for (const histogram of this.#histograms.values()) histogram.zero(labels);
    return {
      add: (counter, amount) => this.#counters.get(counter)?.inc(labels, amount),
      record: (histogram, seconds) => this.#histograms.get(histogram)?.observe(labels, seconds),
    };
  }

  /** Clients name HTTP groups, so their series must not pile up. */
  close(group: string): void {
    for (const metric of [...this.#counters.values(), ...this.#histograms.values()]) metric.remove({ name: group });
  }

  text(): Promise<string> {
    return this.#registry.metrics();
  }
}
