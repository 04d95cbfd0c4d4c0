import { type ChildProcess, spawn } from "node:child_process";
import { atExit, endChild, hasExited } from "./servers/machine.ts";
import { until } from "./waiting.ts";

export interface ChildOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Default: this Node. */
  program?: string;
}

/** A program under test, with its output kept. It never outlives this process. */
export class Child implements AsyncDisposable {
  stdout = "";
  stderr = "";
  readonly process: ChildProcess;
  /** The exit code, once all output is in; null after a signal. */
  readonly ended: Promise<number | null>;

  constructor(args: string[], { cwd, env, program = process.execPath }: ChildOptions = {}) {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
    this.process = child;
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        this[name] += text;
      });
    }
    child.on("error", (error) => {
      this.stderr += error.message;
    });
    child.once(
      "close",
      atExit(() => child.kill("SIGKILL")),
    );
    this.ended = new Promise((resolve) => child.once("close", resolve));
  }

  get running(): boolean {
    return !hasExited(this.process);
  }

  /** The complete lines on stdout. */
  get lines(): string[] {
    return this.stdout.split("\n").slice(0, -1);
  }

  /** Waits for the text on either stream. */
  async prints(text: string | RegExp): Promise<void> {
    const found = () =>
      [this.stdout, this.stderr].some((out) => (typeof text === "string" ? out.includes(text) : text.test(out)));
    let over = false;
    this.ended.then(() => {
      over = true;
    });
    await until(`the program prints ${text}`, () => found() || over).catch(() => {});
    if (!found()) throw new Error(`The program never printed ${text}. Its log:\n${this.stderr.slice(-3_000)}`);
  }

  stop(): Promise<number | null> {
    this.process.kill("SIGTERM");
    return this.ended;
  }

  async kill(): Promise<void> {
    await endChild(this.process, "SIGKILL");
    await this.ended;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.kill();
  }
}
