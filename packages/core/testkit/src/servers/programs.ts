import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { requiredInCi } from "./required.ts";

const run = promisify(execFile);
const MONGO_RELEASES: Record<string, string> = { "6.0": "6.0.16", "7.0": "7.0.34", "8.0": "8.0.23", "8.3": "8.3.7" };

export const defaultMongoVersion = (): string => process.env.KOVA_TEST_MONGO_VERSION || "8.0";

export function onPath(program: string): string | undefined {
  return which.sync(program, { nothrow: true }) ?? undefined;
}

export function chromiumProgram(): string | undefined {
  return requiredInCi("Chromium", onPath("google-chrome") ?? onPath("chromium"));
}

const userCache = () => process.env.XDG_CACHE_HOME || join(homedir(), ".cache");

/** The `bin` directory of a conda-forge package, installed once into the user's cache. Undefined without micromamba. */
async function fromCondaForge(spec: string, program: string, cache = userCache()): Promise<string | undefined> {
  const prefix = join(cache, "kova-feed", spec.replace("=", "-"));
  const bin = join(prefix, "bin");
  if (existsSync(join(bin, program))) return bin;
  if (!onPath("micromamba")) return undefined;
  console.error(`Installing ${spec} from conda-forge into ${prefix}`);
  await run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", spec]);
  return bin;
}

/** `version` is a series such as "8.0". Unless one was asked for, any mongod on PATH will do. */
export async function mongoPrograms(version?: string): Promise<{ mongod: string; mongos?: string }> {
  const asked = version ?? process.env.KOVA_TEST_MONGO_VERSION;
  const mongod = onPath("mongod");
  if (mongod && (!asked || (await run(mongod, ["--version"])).stdout.includes(`v${asked}.`))) {
    return { mongod, mongos: onPath("mongos") };
  }
  const series = version ?? defaultMongoVersion();
  const release = MONGO_RELEASES[series] ?? series;
  const bin = await fromCondaForge(`mongodb=${release}`, "mongod");
  if (bin) return { mongod: join(bin, "mongod"), mongos: join(bin, "mongos") };
  const { MongoBinary } = await import("mongodb-memory-server-core");
  return { mongod: await MongoBinary.getPath({ version: release }) };
}

/** Undefined when there is no way to get it. */
export async function redisProgram(): Promise<string | undefined> {
  const found = onPath("redis-server");
  const bin = found ? undefined : await fromCondaForge("redis-server", "redis-server");
  return found ?? (bin && join(bin, "redis-server"));
}

/** Undefined when there is no way to get it. */
export async function meilisearchProgram(): Promise<string | undefined> {
  const found = onPath("meilisearch");
  const bin = found ? undefined : await fromCondaForge("meilisearch=1.5.1", "meilisearch");
  return requiredInCi("Meilisearch", found ?? (bin && join(bin, "meilisearch")));
}

/** The directory of `postgres` and `initdb`. Undefined when there is no way to get them. */
export async function postgresDirectory(): Promise<string | undefined> {
  const found = onPath("postgres");
  if (found) return dirname(realpathSync(found));
  // It will not run as root, and no other user may enter root's home.
  return fromCondaForge("postgresql=18", "postgres", process.getuid?.() === 0 ? "/var/cache" : undefined);
}
