/** The part of `node:fs` that the spool uses. */
export interface Disk {
  mkdirSync(path: string, options: { recursive: true; mode: number }): string | undefined;
  realpathSync(path: string): string;
  readdirSync(path: string): string[];
  existsSync(path: string): boolean;
  statSync(path: string): { size: number; mtimeMs: number };
  utimesSync(path: string, accessed: Date, modified: Date): void;
  readFileSync(path: string): Buffer;
  rmSync(path: string, options: { force: true }): void;
  openSync(path: string, flags: string, mode: number): number;
  readSync(file: number, bytes: Buffer): number;
  writeSync(file: number, bytes: Buffer, from: number, length: number, position: number): number;
  writeFileSync(file: number, text: string): void;
  ftruncateSync(file: number, length: number): void;
  fsyncSync(file: number): void;
  closeSync(file: number): void;
}
