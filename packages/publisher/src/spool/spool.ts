import { join } from "node:path";
import type { QueuedMessage } from "@kova-feed/log";
import { batchFrom } from "@kova-feed/log";
import type { Disk } from "@kova-feed/runtime";
import { syncDirectory, withFile } from "./files.ts";
import { checkSegmentVersion, framesOf, readSegment, SEGMENT_START } from "./format.ts";

const SEGMENT_BYTES = 4 * 2 ** 20;
const SEGMENT_NAME = /^(\d{12})\.spool$/;

interface Segment {
  path: string;
  sizeBytes: number;
  /** Unknown for an earlier run's segment until it is read. */
  count: number | undefined;
}

/**
 * Items on disk, oldest first, in segment files that are deleted once sent. The calls are synchronous and
 * small: a burst of commits never yields to the event loop, and must still find room.
 */
export class Spool {
  sizeBytes = 0;
  readonly #disk: Disk;
  readonly #directory: string;
  readonly #maxBytes: number;
  readonly #onDamage: (path: string) => QueuedMessage;
  readonly #segments: Segment[] = [];
  #nextNumber = 0;
  #writing: { segment: Segment; file: number } | undefined;
  #reading: { items: QueuedMessage[]; sent: number } | undefined;

  /** `onDamage` gives the notice that stands in for what cannot be read. */
  constructor(disk: Disk, directory: string, maxBytes: number, onDamage: (path: string) => QueuedMessage) {
    this.#disk = disk;
    this.#directory = directory;
    this.#maxBytes = maxBytes;
    this.#onDamage = onDamage;
    for (const name of this.#disk
      .readdirSync(directory)
      .filter((each) => SEGMENT_NAME.test(each))
      .sort()) {
      const path = join(directory, name);
      const sizeBytes = withFile(this.#disk, path, "r", (file) => {
        const start = Buffer.alloc(32);
        this.#disk.readSync(file, start);
        checkSegmentVersion(start, path);
        return this.#disk.statSync(path).size;
      });
      this.#segments.push({ path, sizeBytes, count: undefined });
      this.sizeBytes += sizeBytes;
      this.#nextNumber = Number.parseInt(name, 10) + 1;
    }
  }

  /** Counts each unread segment of an earlier run as one. */
  get length(): number {
    return this.#segments.reduce((sum, { count }) => sum + (count ?? 1), 0) - (this.#reading?.sent ?? 0);
  }

  /** False if the items would pass the limit. Throws, having stored none of them, if the disk fails. */
  append(items: readonly QueuedMessage[]): boolean {
    const frames = framesOf(items);
    const bytes = this.#writing ? frames : Buffer.concat([SEGMENT_START, frames]);
    if (this.sizeBytes + bytes.length > this.#maxBytes) return false;
    this.#writing ??= this.#startSegment();
    const { segment, file } = this.#writing;
    try {
      for (let at = 0; at < bytes.length; )
        at += this.#disk.writeSync(file, bytes, at, bytes.length - at, segment.sizeBytes + at);
    } catch (error) {
      this.#undoWrite(segment, file);
      throw error;
    }
    segment.sizeBytes += bytes.length;
    segment.count = (segment.count ?? 0) + items.length;
    this.sizeBytes += bytes.length;
    if (segment.sizeBytes >= SEGMENT_BYTES) this.#seal();
    return true;
  }

  peek(): QueuedMessage[] {
    const [segment] = this.#segments;
    if (!segment) return [];
    this.#reading ??= { items: this.#read(segment), sent: 0 };
    return batchFrom(this.#reading.items, this.#reading.sent);
  }

  /** Removes items that were peeked. */
  remove(count: number): void {
    const [segment] = this.#segments;
    if (!segment || !this.#reading) return;
    this.#reading.sent += count;
    if (this.#reading.sent < this.#reading.items.length) return;
    this.#disk.rmSync(segment.path, { force: true });
    this.#segments.shift();
    this.sizeBytes -= segment.sizeBytes;
    this.#reading = undefined;
  }

  /** Makes what is stored outlast a power cut. */
  close(): void {
    this.#seal();
    for (const { path } of this.#segments) withFile(this.#disk, path, "r+", (file) => this.#disk.fsyncSync(file));
    syncDirectory(this.#disk, this.#directory);
  }

  #read(segment: Segment): QueuedMessage[] {
    if (this.#writing?.segment === segment) this.#seal();
    let read = { items: [] as QueuedMessage[], whole: false };
    try {
      read = readSegment(this.#disk.readFileSync(segment.path));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
    if (!read.whole || read.items.length < (segment.count ?? 1)) read.items.push(this.#onDamage(segment.path));
    segment.count = read.items.length;
    return read.items;
  }

  #startSegment(): { segment: Segment; file: number } {
    const path = join(this.#directory, `${String(this.#nextNumber++).padStart(12, "0")}.spool`);
    const file = this.#disk.openSync(path, "wx", 0o600);
    const segment = { path, sizeBytes: 0, count: 0 };
    this.#segments.push(segment);
    return { segment, file };
  }

  #undoWrite(segment: Segment, file: number): void {
    try {
      this.#disk.ftruncateSync(file, segment.sizeBytes);
    } finally {
      this.#seal();
      if (segment.sizeBytes === 0) this.#disk.rmSync(this.#segments.pop()?.path ?? "", { force: true });
    }
  }

  #seal(): void {
    if (this.#writing) this.#disk.closeSync(this.#writing.file);
    this.#writing = undefined;
  }
}
