// Each kind of loss, and what may follow from it.

export interface Consequences {
  /** Of the gaps that it may cause. */
  reasons: string[];
  /** Whether it reaches a watcher, which does not read from Iggy. */
  watchers?: boolean;
  /** Whether it is sure to be noticed, and so must be reported on every partition. */
  certain?: boolean;
  /** Whether a group on Iggy may handle writes again because of it. */
  repeats?: boolean;
}

export const CONSEQUENCES = {
  purge: { reasons: ["wiped"], certain: true },
  // A relay publishes again what the restore took.
  "restore of Iggy": { reasons: [], repeats: true },
  // Snapshots are read anew, at other positions, so a reader cannot tell that they came again.
  "restore of Iggy with snapshots": { reasons: ["wiped"], repeats: true },
  "restore of MongoDB": { reasons: ["history_lost", "broken_parts"], watchers: true, certain: true },
  // The restore can take back the opening or the closing of a term.
  "restore of Iggy under a hook": { reasons: ["wiped", "unclean_stop"], repeats: true },
  // A standby relay goes on from the checkpoint that it last saw, which may be long gone from the oplog.
  "wipe of Iggy": { reasons: ["wiped", "history_lost"], certain: true, repeats: true },
  // Iggy 0.8 then shows an empty partition, as after a wipe.
  "crash before the first flush": { reasons: ["wiped"] },
  "full disk": { reasons: ["wiped", "damaged"] },
  retention: { reasons: ["trimmed"] },
  "purge of dead letters": { reasons: [] },
  "freeing of dead letters": { reasons: [] },
  "end of the oplog": { reasons: ["history_lost", "broken_parts"], watchers: true },
  "images off": { reasons: [], watchers: true },
  // `wiped`: Iggy 0.8 served a tail and lost it in a crash, and its hook is not there to send it again.
  "unclean stop of the hook": { reasons: ["unclean_stop", "spool_damaged", "broken_parts", "wiped"] },
  "full queue": { reasons: ["overflow"] },
  "unknown role": { reasons: ["unknown_role"] },
} satisfies Record<string, Consequences>;

export type LossKind = keyof typeof CONSEQUENCES;
