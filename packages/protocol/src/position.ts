/** Where a message stands in one publisher's numbered history. */
export interface Position {
  /** Names the publisher: `r…` for a relay, the same across failovers, or `h…` for one term of a hook. */
  origin: string;
  /** With `origin`, the source. A later generation replaces an earlier one. */
  generation: number;
  major: number;
  minor: number;
}

export interface Header extends Position {
  /** The commit time. */
  timeMs: number;
}

export const HEADER_KEY = "kova";

export function comparePositions(a: Position, b: Position): number {
  return a.generation - b.generation || a.major - b.major || a.minor - b.minor;
}

const HEADER = /^1 ([\w-]{1,32}) (\d{1,16}) (\d{1,16}) (\d{1,16}) (\d{1,16})$/;

/** Undefined for any other header, of a later version too: its message is then judged by identity. */
export function parseHeader(text: string | undefined): Header | undefined {
  const fields = text === undefined ? null : HEADER.exec(text);
  if (!fields) return undefined;
  return {
    origin: fields[1] as string,
    generation: Number(fields[2]),
    major: Number(fields[3]),
    minor: Number(fields[4]),
    timeMs: Number(fields[5]),
  };
}
