import type { Measurement } from "./contestants/meter.ts";

export interface Spread {
  median: number;
  least: number;
  most: number;
}

export interface Row {
  measure: string;
  subject: string;
  unit: string;
  value: Spread;
  /** Against the row's baseline, round by round. */
  ratio?: Spread;
  cpuMicrosPerEvent?: number;
  residentMb?: number;
}

export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  return ((sorted[Math.floor(at)] ?? Number.NaN) + (sorted[Math.ceil(at)] ?? Number.NaN)) / 2;
}

export function spreadOf(values: readonly number[]): Spread {
  return { median: quantile(values, 0.5), least: Math.min(...values), most: Math.max(...values) };
}

/** One row for each subject. The first is the baseline. */
export function rowsOf(measure: string, unit: string, samples: Record<string, number[]>): Row[] {
  const [baseline = []] = Object.values(samples);
  return Object.entries(samples).map(([subject, values]) => ({
    measure,
    subject,
    unit,
    value: spreadOf(values),
    ratio:
      values === baseline ? undefined : spreadOf(values.map((value, round) => value / (baseline[round] ?? Number.NaN))),
  }));
}

export function mapSamples<Result>(
  results: Record<string, Result[]>,
  read: (result: Result) => number,
): Record<string, number[]> {
  return Object.fromEntries(Object.entries(results).map(([subject, each]) => [subject, each.map(read)]));
}

export function rateRows(measure: string, results: Record<string, Measurement[]>): Row[] {
  const cpu = mapSamples(results, ({ cpuSeconds, events }) => (cpuSeconds * 1e6) / events);
  const resident = mapSamples(results, ({ residentMb }) => residentMb);
  return rowsOf(
    measure,
    "events/s",
    mapSamples(results, ({ events, seconds }) => events / seconds),
  ).map((row) => ({
    ...row,
    cpuMicrosPerEvent: quantile(cpu[row.subject] ?? [], 0.5) || undefined,
    residentMb: Math.max(...(resident[row.subject] ?? [])) || undefined,
  }));
}

const figure = (value: number | undefined) =>
  value === undefined
    ? ""
    : value.toLocaleString(
        "en-US",
        value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: value < 1 ? 2 : 3 },
      );
const range = ({ least, most }: Spread) => (least === most ? "" : ` (${figure(least)}–${figure(most)})`);

/** Markdown, so that it can go into the docs as it is. */
export function tableOf(rows: readonly Row[]): string {
  const lines = rows.map(({ measure, subject, unit, value, ratio, cpuMicrosPerEvent, residentMb }, index) => [
    rows[index - 1]?.measure === measure ? "" : measure,
    subject,
    `${figure(value.median)} ${unit}${range(value)}`,
    ratio ? `${figure(ratio.median)}×${range(ratio)}` : "",
    figure(cpuMicrosPerEvent),
    figure(residentMb),
  ]);
  const head = ["Measure", "Subject", "Median (range)", "Against the first", "CPU µs/event", "Peak MB"];
  const widths = head.map((title, column) =>
    Math.max(title.length, ...lines.map((cells) => cells[column]?.length ?? 0)),
  );
  return [head, widths.map((width) => "-".repeat(width)), ...lines]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}
