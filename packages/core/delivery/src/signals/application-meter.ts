import { createNoopMeter, type MeterProvider } from "@opentelemetry/api";
import { BUCKET_SECONDS, GROUP_COUNTERS, GROUP_HISTOGRAMS, type GroupMeter } from "./meter.ts";
import { SCOPE } from "./spans.ts";

/** A group's instruments in the application's OpenTelemetry meter. Undefined for the provider that stands in for no SDK. */
export function meterIn(provider: MeterProvider, group: string): GroupMeter | undefined {
  const meter = provider.getMeter(SCOPE);
  if (meter === createNoopMeter()) return undefined;
  // The same label as on `/metrics`, so that one dashboard serves both.
  const attributes = { name: group };
  const advice = { explicitBucketBoundaries: BUCKET_SECONDS };
  const counters = instrumentsOf(GROUP_COUNTERS, (name, description) => meter.createCounter(name, { description }));
  const histograms = instrumentsOf(GROUP_HISTOGRAMS, (name, description) =>
    meter.createHistogram(name, { description, unit: "s", advice }),
  );
  // An alert sees no rise in a series that begins at 1.
  for (const counter of Object.values(counters)) counter.add(0, attributes);
  return {
    add: (counter, amount) => counters[counter].add(amount, attributes),
    record: (histogram, seconds) => histograms[histogram].record(seconds, attributes),
  };
}

function instrumentsOf<Key extends string, Instrument>(
  descriptions: Record<Key, string>,
  create: (name: string, description: string) => Instrument,
): Record<Key, Instrument> {
  const entries = Object.entries<string>(descriptions).map(([key, text]) => [
    key,
    create(`kova_feed.group.${key}`, text),
  ]);
  return Object.fromEntries(entries);
}
