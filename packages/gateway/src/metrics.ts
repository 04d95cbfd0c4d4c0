import { Counter, Gauge, Registry } from "prom-client";

/** The value for one `name` label, and any further labels. Null if it has none. */
export type Series = [name: string, value: number | null, labels?: Record<string, string>];

/** Name without the prefix, help, and the value or its series. A name that ends in `_total` is a counter. */
export type Sample = [name: string, help: string, value: number | undefined | Series[]];

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/**
 * A registry of its own for each scrape: nothing global is touched, and a deleted group leaves no series behind. Of two samples
 * with one name the first counts, as when `run` knows its relay both from the feed's status and by itself.
 */
export function metricsText(samples: readonly Sample[]): Promise<string> {
  const registry = new Registry();
  for (const [suffix, help, value] of samples) {
    const name = `kova_feed_${suffix}`;
    if (value === undefined || registry.getSingleMetric(name)) continue;
    const labelNames = Array.isArray(value) ? ["name", ...Object.keys(value[0]?.[2] ?? {})] : [];
    const options = { name, help, registers: [registry], labelNames };
    const metric: Pick<Gauge, "inc"> = suffix.endsWith("_total") ? new Counter(options) : new Gauge(options);
    if (!Array.isArray(value)) metric.inc(value);
    else for (const [label, each, more] of value) if (each !== null) metric.inc({ name: label, ...more }, each);
  }
  return registry.metrics();
}
