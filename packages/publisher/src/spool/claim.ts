import {
  existsSync,
  fsyncSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { hostname, uptime } from "node:os";
import { dirname, join, resolve } from "node:path";
import { FeedError } from "@kova-feed/protocol";
import { syncDirectory, withFile } from "./spool.ts";

const TOUCH_EVERY_MS = 1_000;
/** How long the lock of a process that cannot be asked about, such as one in another container, is believed. */
const TRUSTED_FOR_MS = 5_000;

const claimedHere = new Set<string>();

/** A publisher's hold on its spool directory, and the marker by which the next one knows of an unclean stop. */
export class SpoolClaim {
  /** If the last publisher here stopped uncleanly, the lsn from which writes may be missing. */
  readonly uncleanFromLsn: number | undefined;
  readonly #directory: string;
  readonly #lock: string;
  readonly #marker: string;
  readonly #toucher: NodeJS.Timeout;
  #markedLsn: number | undefined;

  constructor(directory: string) {
    const created = mkdirSync(resolve(directory), { recursive: true, mode: 0o700 });
    for (let path = resolve(directory); created && path.length >= created.length; path = dirname(path)) {
      syncDirectory(dirname(path));
    }
    this.#directory = realpathSync(directory);
    this.#lock = join(directory, "lock");
    this.#marker = join(directory, "unsent");
    if (claimedHere.has(this.#directory) || (existsSync(this.#lock) && ownerLives(this.#lock))) {
      const fix = `Give each publisher its own spool_dir. If no other is running, delete ${this.#lock}.`;
      throw new FeedError("SPOOL_UNUSABLE", `Another publisher is using ${directory}.`, fix);
    }
    rmSync(this.#lock, { force: true });
    // The file may stay empty, so that a full disk does not stop the start.
    withFile(this.#lock, "wx", (file) => ignoringFailure(() => writeFileSync(file, `${process.pid} ${hostname()}`)));
    claimedHere.add(this.#directory);
    this.uncleanFromLsn = existsSync(this.#marker) ? Number(readFileSync(this.#marker, "utf8")) || 0 : undefined;
    this.#markedLsn = this.uncleanFromLsn;
    const touch = () => ignoringFailure(() => utimesSync(this.#lock, new Date(), new Date()));
    this.#toucher = setInterval(touch, TOUCH_EVERY_MS).unref();
  }

  get marked(): boolean {
    return this.#markedLsn !== undefined;
  }

  /** From here on a crash may lose writes, none of them before `lsn`. Only the first call waits for the disk. */
  mark(lsn: number): void {
    if (lsn === this.#markedLsn) return;
    const first = !this.marked;
    withFile(this.#marker, "w", (file) => {
      ignoringFailure(() => writeFileSync(file, String(lsn)));
      if (first) fsyncSync(file);
    });
    if (first) syncDirectory(this.#directory);
    this.#markedLsn = lsn;
  }

  unmark(): void {
    this.#markedLsn = undefined;
    rmSync(this.#marker, { force: true });
  }

  release(): void {
    clearInterval(this.#toucher);
    claimedHere.delete(this.#directory);
    rmSync(this.#lock, { force: true });
  }
}

function ownerLives(lock: string): boolean {
  const [pid, host] = readFileSync(lock, "utf8").split(" ");
  const ageMs = Date.now() - statSync(lock).mtimeMs;
  if (host !== hostname()) return ageMs < TRUSTED_FOR_MS;
  // A restarted container reuses its pid, and a reboot reuses any.
  if (Number(pid) === process.pid || ageMs > uptime() * 1000) return false;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** For contents that only refine what the file's existence already says. */
function ignoringFailure(write: () => void): void {
  try {
    write();
  } catch {}
}
