import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Child, onPath } from "@kova-feed/testkit";
import { resultOf } from "./arena.ts";
import type { Job, Measurement } from "./contestants/meter.ts";

const cwd = fileURLToPath(new URL("../debezium", import.meta.url));

/** Fetches it from Maven on first use. Undefined without Java and Maven. */
export async function debezium(): Promise<((job: Job) => Promise<Measurement>) | undefined> {
  if (!onPath("java") || !onPath("mvn")) return undefined;
  if (!existsSync(join(cwd, "target/dependency"))) {
    const maven = new Child(["--quiet", "--batch-mode", "dependency:copy-dependencies"], { cwd, program: "mvn" });
    if ((await maven.ended) !== 0) throw new Error(`Maven could not fetch Debezium:\n${maven.stdout.slice(-2_000)}`);
  }
  return ({ config, start = "", events }) => {
    const args = [
      "-XX:+UseParallelGC",
      "-cp",
      "target/dependency/*",
      "Peer.java",
      config.relay?.uri ?? "",
      start,
      `${events}`,
    ];
    return resultOf(new Child(args, { cwd, program: "java" }), events);
  };
}
