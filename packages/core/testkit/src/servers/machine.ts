import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  closeSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export interface Command {
  /** Names the server's working directory, which outlasts a restart. */
  name: string;
  program: string;
  args?: string[];
  env?: Record<string, string>;
  /** Written to the working directory, readable by the owner alone. */
  files?: Record<string, string>;
  /** For a program that refuses to run as root. */
  unprivileged?: boolean;
  /** For a program that stops, or stops at once, on other signals than these. */
  signals?: Record<"SIGTERM" | "SIGKILL", NodeJS.Signals>;
}

export interface Running {
  /** Undefined inside a container. */
  pid: number | undefined;
  exited(): Promise<boolean>;
  log(): Promise<string>;
  /** Resolves once the process is gone. */
  end(signal: "SIGTERM" | "SIGKILL"): Promise<void>;
}

/** Where a group of servers runs. They reach each other at the same loopback ports as the tests reach them. */
export interface Machine {
  kind: "process" | "container";
  bindHost: string;
  run(command: Command): Promise<Running>;
  wipe(name: string): Promise<void>;
  close(): Promise<void>;
}

export const NOBODY = 65_534;

const cleanups = new Set<() => void>();
let hooked = false;

/** Runs `cleanup` when this process ends, also on a signal. Returns a function that calls it off. */
export function atExit(cleanup: () => void): () => void {
  if (!hooked) {
    process.once("exit", () => {
      for (const each of [...cleanups].reverse()) each();
    });
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(130));
  }
  hooked = true;
  cleanups.add(cleanup);
  return () => cleanups.delete(cleanup);
}

export function hasExited(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

export async function endChild(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (hasExited(child)) return;
  const gone = once(child, "exit");
  child.kill(signal);
  await gone;
}

/** A directory that is removed on disposal, or when this process ends. */
export function scratchDirectory(): Disposable & { path: string } {
  const path = mkdtempSync(join(tmpdir(), "kova-feed-"));
  const remove = () => rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  const callOff = atExit(remove);
  return {
    path,
    [Symbol.dispose]() {
      callOff();
      remove();
    },
  };
}

/** `programs` gives the path of each program by name. */
export function localMachine(programs: Record<string, string>): Machine {
  const root = scratchDirectory();
  const children = new Set<ChildProcess>();
  return {
    kind: "process",
    bindHost: "127.0.0.1",
    async run({ name, program, args = [], env, files = {}, unprivileged, signals }) {
      const cwd = join(root.path, name);
      const logPath = `${cwd}.log`;
      mkdirSync(cwd, { recursive: true });
      for (const [file, text] of Object.entries(files)) {
        mkdirSync(dirname(join(cwd, file)), { recursive: true });
        writeFileSync(join(cwd, file), text, { mode: 0o600 });
      }
      const user = unprivileged && process.getuid?.() === 0 ? NOBODY : undefined;
      if (user) {
        chmodSync(root.path, 0o711);
        chownSync(cwd, user, user);
      }
      const log = openSync(logPath, "a");
      const child = spawn(programs[program] ?? program, args, {
        ...{ cwd, uid: user, gid: user },
        env: { ...process.env, ...env },
        stdio: ["ignore", log, log],
      });
      closeSync(log);
      await once(child, "spawn");
      children.add(child);
      child.once(
        "exit",
        atExit(() => child.kill("SIGKILL")),
      );
      return {
        pid: child.pid,
        exited: async () => hasExited(child),
        log: async () => readFileSync(logPath, "utf8"),
        end: (signal) => endChild(child, signals?.[signal] ?? signal),
      };
    },
    wipe: async (name) => rmSync(join(root.path, name), { recursive: true, force: true }),
    async close() {
      await Promise.all([...children].map((child) => endChild(child, "SIGKILL")));
      root[Symbol.dispose]();
    },
  };
}
