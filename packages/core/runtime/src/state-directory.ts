import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Where Kova Feed keeps this user's files. */
export function stateDirectory(): string {
  const given = process.env.XDG_STATE_HOME;
  return join(given && isAbsolute(given) ? given : join(homedir(), ".local", "state"), "kova-feed");
}
