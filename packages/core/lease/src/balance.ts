import type { LeaseView } from "./candidate.ts";

/** Which lease, if any, this member should ask for so that work goes on, shares are even and turns are taken. */
export function leaseToAskFor(views: readonly LeaseView[], member: string): number | undefined {
  const shares = new Map<string | null, number>();
  for (const { owner, moving } of views) {
    if (owner === null || (owner === member && moving)) return undefined;
    shares.set(owner, (shares.get(owner) ?? 0) + 1);
  }
  const stranded = views.findIndex(({ cutOff, moving }) => cutOff && !moving);
  if (stranded >= 0) return stranded;
  const mine = shares.get(member) ?? 0;
  let best: { index: number; lead: number } | undefined;
  for (const [index, { owner, moving, overdue }] of views.entries()) {
    const lead = (shares.get(owner) ?? 0) - mine;
    if (!moving && lead >= (overdue ? 1 : 2) && lead > (best?.lead ?? 0)) best = { index, lead };
  }
  return best?.index;
}
