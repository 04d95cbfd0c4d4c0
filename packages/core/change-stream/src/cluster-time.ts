import { Timestamp } from "mongodb";

/** seconds * 2^32 + increment. */
export type ClusterTime = bigint;

const INCREMENTS = 2 ** 21;

export function timeOf({ t, i }: Timestamp): ClusterTime {
  return (BigInt(t) << 32n) | BigInt(i);
}

export function timestampOf(time: ClusterTime): Timestamp {
  return new Timestamp(time);
}

export function secondsOf(time: ClusterTime): number {
  return Number(time >> 32n);
}

/** A resume token starts with a type byte and its time. */
export function timeOfToken(token: string): ClusterTime {
  return BigInt(`0x${token.slice(2, 18)}`);
}

/** The lsn of the events at `time`. It carries on from the last one where the increment has overflowed. */
export function nextLsn(time: ClusterTime, lastLsn: number): number {
  return Math.max(secondsOf(time) * INCREMENTS + Number(time & 0xffff_ffffn), lastLsn + 1);
}

/** An lsn for the moment `time`: not below any event so far, and below every later one. */
export function lsnAt(time: ClusterTime, lastLsn = 0): number {
  return Math.max(secondsOf(time) * INCREMENTS + Math.min(INCREMENTS - 1, Number(time & 0xffff_ffffn)), lastLsn);
}
