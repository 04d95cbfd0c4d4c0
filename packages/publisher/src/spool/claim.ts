import { hostname, uptime } from "node:os";
import { dirname, join, resolve } from "node:path";
import { FeedError } from "@kova-feed/protocol";
import type { Disk, Timer } from "@kova-feed/runtime";
import { clock } from "@kova-feed/runtime";
import { syncDirectory, withFile } from "./files.ts";

const TOUCH_EVERY_MS = 1_000;
/** How long the lock of a process that cannot be asked about, such as one in another container, is believed. */
const TRUSTED_FOR_MS = 5_000;

const claimedHere = new Set<string>();

/** A publisher's hold on its spool directory, and the marker by which the next one knows of an unclean stop. */
export class SpoolClaim {
  /** If the last publisher here stopped uncleanly, the lsn from which writes may be missing. */
  readonly uncleanFromLsn: number | undefined;
  readonly #disk: Disk;
  readonly #directory: string;
  readonly #lock: string;
  readonly #marker: string;
  #toucher: Timer | undefined;
  #markedLsn: number | undefined;

  constructor(disk: Disk, directory: string) {
    this.#disk = disk;
    const created = this.#disk.mkdirSync(resolve(directory), { recursive: true, mode: 0o700 });
    for (let path = resolve(directory); created && path.length >= created.length; path = dirname(path)) {
      syncDirectory(this.#disk, dirname(path));
    }
    this.#directory = this.#disk.realpathSync(directory);
    this.#lock = join(directory, "lock");
    this.#marker = join(directory, "unsent");
    if (claimedHere.has(this.#directory) || (this.#disk.existsSync(this.#lock) && ownerLives(disk, this.#lock))) {
      const fix = `Give each publisher its own spool_dir. If no other is running, delete ${this.#lock}.`;
      throw new FeedError("SPOOL_UNUSABLE", `Another publisher is using ${directory}.`, fix);
    }
    this.#disk.rmSync(this.#lock, { force: true });
    // The file may stay empty, so that a full disk does not stop the start.
    withFile(this.#disk, this.#lock, "wx", (file) =>
      ignoringFailure(() => this.#disk.writeFileSync(file, `${process.pid} ${hostname()}`)),
    );
    claimedHere.add(this.#directory);
    this.uncleanFromLsn = this.#disk.existsSync(this.#marker)
      ? Number(this.#disk.readFileSync(this.#marker).toString()) || 0
      : undefined;
    this.#markedLsn = this.uncleanFromLsn;
    this.#touchLater();
  }

  get marked(): boolean {
    return this.#markedLsn !== undefined;
  }

  /** From here on a crash may lose writes, none of them before `lsn`. Only the first call waits for the disk. */
  mark(lsn: number): void {
    if (lsn === this.#markedLsn) return;
    const first = !this.marked;
    withFile(this.#disk, this.#marker, "w", (file) => {
      ignoringFailure(() => this.#disk.writeFileSync(file, String(lsn)));
      if (first) this.#disk.fsyncSync(file);
    });
    if (first) syncDirectory(this.#disk, this.#directory);
    this.#markedLsn = lsn;
  }

  unmark(): void {
    this.#markedLsn = undefined;
    this.#disk.rmSync(this.#marker, { force: true });
  }

  #touchLater(): void {
    const touch = () => {
      const now = new Date(clock.wallTime());
      ignoringFailure(() => this.#disk.utimesSync(this.#lock, now, now));
      this.#touchLater();
    };
    this.#toucher = clock.after(TOUCH_EVERY_MS, touch, true);
  }

  release(): void {
    this.#toucher?.cancel();
    claimedHere.delete(this.#directory);
    this.#disk.rmSync(this.#lock, { force: true });
  }
}

function ownerLives(disk: Disk, lock: string): boolean {
  const [pid, host] = disk.readFileSync(lock).toString().split(" ");
  const ageMs = clock.wallTime() - disk.statSync(lock).mtimeMs;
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
