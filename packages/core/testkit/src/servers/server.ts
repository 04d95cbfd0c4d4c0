import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../waiting.ts";
import type { Command, Machine, Running } from "./machine.ts";

const START_TIMEOUT_MS = 120_000;

/** One server process that can be stopped, killed and started again on the same port and data. */
export class Server {
  readonly #machine: Machine;
  readonly #command: Command;
  readonly #answers: () => Promise<unknown>;
  #running: Running | undefined;

  /** `answers` rejects until the server is ready. */
  constructor(machine: Machine, command: Command, answers: () => Promise<unknown>) {
    this.#machine = machine;
    this.#command = command;
    this.#answers = answers;
  }

  get pid(): number | undefined {
    return this.#running?.pid;
  }

  /** Does nothing if it is running. */
  async start(): Promise<void> {
    if (this.#running) return;
    const running = await this.#machine.run(this.#command);
    this.#running = running;
    const ready = () =>
      this.#answers().then(
        () => true,
        () => false,
      );
    for (const deadlineMs = performance.now() + START_TIMEOUT_MS; !(await ready()); await sleep(40)) {
      if (performance.now() < deadlineMs && !(await running.exited())) continue;
      await this.kill();
      throw new Error(`${this.#command.program} did not start. Its log ends:\n${(await running.log()).slice(-3_000)}`);
    }
  }

  stop(): Promise<void> {
    return this.#end("SIGTERM");
  }

  kill(): Promise<void> {
    return this.#end("SIGKILL");
  }

  /** Kills it and starts it again with no data. */
  async wipe(): Promise<void> {
    await this.kill();
    await this.#machine.wipe(this.#command.name);
    await this.start();
  }

  /** Kills it, copies its files aside, and starts it again. */
  async backUp(): Promise<void> {
    await this.kill();
    await this.#copy(this.#command.name, `${this.#command.name}.backup`);
    await this.start();
  }

  /** Kills it, and starts it again on the files of `backUp`. */
  async restore(): Promise<void> {
    await this.kill();
    await this.#copy(`${this.#command.name}.backup`, this.#command.name);
    await this.start();
  }

  async #copy(from: string, to: string): Promise<void> {
    await this.#machine.wipe(to);
    const copying = await this.#machine.run({ name: "copy", program: "cp", args: ["-Rp", `../${from}`, `../${to}`] });
    await until(`${from} is copied`, copying.exited);
    const complaint = await copying.log();
    if (complaint) throw new Error(`${from} could not be copied: ${complaint}`);
  }

  async #end(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.end(signal);
  }
}

/** Closes the machine if setting its servers up fails. */
export async function settingUp<T>(machine: Machine, setUp: () => Promise<T>): Promise<T> {
  try {
    return await setUp();
  } catch (error) {
    await machine.close();
    throw error;
  }
}
