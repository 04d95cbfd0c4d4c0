import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type * as arena from "./arena.ts";

/** Runs the contestants of another commit. Its relay leaves its own checkpoints, since it may not know this one's. */
export async function otherCheckout(directory: string): Promise<Pick<typeof arena, "leaveCheckpoint" | "measure">> {
  const built = resolve(directory, "apps/bench/dist/arena.js");
  if (!existsSync(built)) throw new Error(`${directory} is no built checkout. Run \`npm run setup\` in it.`);
  return import(pathToFileURL(built).href);
}
