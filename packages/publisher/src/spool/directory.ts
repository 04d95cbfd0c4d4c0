/**
 * Decides which directory a hook spools in. Without `spool_dir`, each feed has a folder in the user's state directory, with
 * a slot for each server that runs at one time. A server comes back to its own slot, which is named after its command line.
 * One whose command line has changed, as after a deploy to a new path, takes a free slot, with what was left there.
 */

import { join } from "node:path";
import type { Settings } from "@kova-feed/config";
import { FeedError } from "@kova-feed/protocol";
import { type Disk, digestOf, randomText, stateDirectory } from "@kova-feed/runtime";
import { feedIdOf } from "../ends-note.ts";
import { hasLeftovers, SpoolClaim } from "./claim.ts";
import { lockFileIn } from "./lock.ts";

const SLOT_NAME = /^[0-9a-f]{12}-[0-9a-f]{12}$/;

const nameOf = (value: unknown) => digestOf(JSON.stringify(value)).slice(0, 12);

export function claimDirectory(disk: Disk, directory: string): SpoolClaim {
  const claim = SpoolClaim.take(disk, directory);
  if (claim) return claim;
  const fix = `Give each publisher its own spool_dir. If no other is running, delete ${lockFileIn(directory)}.`;
  throw new FeedError("SPOOL_UNUSABLE", `Another publisher is using ${directory}.`, fix);
}

export function claimDefaultDirectory(disk: Disk, settings: Settings): SpoolClaim {
  const folder = join(stateDirectory(), "spool", feedIdOf(settings));
  const server = nameOf([process.cwd(), ...process.argv.slice(1)]);
  for (const slot of slotsByPreference(disk, folder, server)) {
    const claim = SpoolClaim.take(disk, join(folder, slot));
    if (claim) return claim;
  }
  return claimDirectory(disk, join(folder, `${server}-${nameOf(randomText(9))}`));
}

/** The server's own come first. Among equals, those with leftovers do. */
function slotsByPreference(disk: Disk, folder: string, server: string): string[] {
  const slots = disk.existsSync(folder) ? disk.readdirSync(folder).filter((name) => SLOT_NAME.test(name)) : [];
  const withLeftovers = slots.filter((slot) => hasLeftovers(disk, join(folder, slot)));
  const ordered = [...new Set([...withLeftovers, ...slots])];
  const own = ordered.filter((slot) => slot.startsWith(server));
  return [...new Set([...own, ...ordered])];
}
