// What Linux says of processor time. Elsewhere both figures are 0.

import { existsSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;
const fieldsOf = (path: string) => (existsSync(path) ? readFileSync(path, "latin1").split(/\s+/).map(Number) : []);

export function cpuSecondsOf(pid: number | undefined): number {
  const [user = 0, system = 0] = fieldsOf(`/proc/${pid}/stat`).slice(13);
  return (user + system) / TICKS_PER_SECOND;
}

/** Gives the call that says what share of the processors' time since has gone to other guests of the host. */
export function watchStolenTime(): () => number {
  const read = () => fieldsOf("/proc/stat").slice(1, 9);
  const before = read();
  return () => {
    const spent = read().map((ticks, index) => ticks - Number(before[index]));
    return (spent[7] ?? 0) / (spent.reduce((sum, ticks) => sum + ticks, 0) || 1);
  };
}
