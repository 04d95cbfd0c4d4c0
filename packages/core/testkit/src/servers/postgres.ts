import { join } from "node:path";
import pg from "pg";
import { until } from "../waiting.ts";
import { containerMachine, hasDockerEngine } from "./container.ts";
import { localMachine, type Machine } from "./machine.ts";
import { freePort } from "./ports.ts";
import { postgresDirectory } from "./programs.ts";
import { requiredInCi } from "./required.ts";
import { Server, settingUp } from "./server.ts";

export interface Postgres extends AsyncDisposable {
  /** As the superuser, who alone needs no password. */
  url: string;
  port: number;
  server: Server;
  /** The superuser's, ended with the server. */
  pool: pg.Pool;
}

const ACCESS_RULES = "host all postgres all trust\nhost all all all scram-sha-256\n";
const MAKE_CERTIFICATE = `umask 077; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=postgres \
  -keyout data/server.key -out data/server.crt`;

export async function hasPostgres(): Promise<boolean> {
  return requiredInCi("PostgreSQL", (await hasDockerEngine()) || (await postgresDirectory()) !== undefined);
}

async function machineFor(port: number): Promise<Machine> {
  if (await hasDockerEngine()) return containerMachine(process.env.KOVA_TEST_POSTGRES_IMAGE || "postgres:18", [port]);
  const bin = await postgresDirectory();
  if (!bin) throw new Error("There is no PostgreSQL. Put postgres on PATH, install micromamba, or start Docker.");
  return localMachine({ postgres: join(bin, "postgres"), initdb: join(bin, "initdb") });
}

/** With `tls` it has a certificate of its own making, and demands TLS of every user but the superuser. */
export async function startPostgres({ tls = false } = {}): Promise<Postgres> {
  const port = await freePort();
  const machine = await machineFor(port);
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const pool = new pg.Pool({ connectionString: url }).on("error", () => {});
  const settings = { port, listen_addresses: machine.bindHost, unix_socket_directories: "", shared_buffers: "32MB" };
  const args = ["-D", "data", `--ssl=${tls}`, ...Object.entries(settings).map(([key, value]) => `--${key}=${value}`)];
  const command = { name: "postgres", unprivileged: true };
  // SIGQUIT ends every backend at once too, with no checkpoint, as a crash does.
  const signals = { SIGTERM: "SIGINT", SIGKILL: "SIGQUIT" } as const;
  const server = new Server(machine, { ...command, program: "postgres", args, signals }, () => pool.query("select"));
  await settingUp(machine, async () => {
    const run = async (program: string, ...args: string[]) =>
      until(`${program} has run`, (await machine.run({ ...command, program, args })).exited);
    await run(
      "initdb",
      "--pgdata=data",
      "--username=postgres",
      "--auth=trust",
      "--encoding=UTF8",
      "--no-locale",
      "--no-sync",
    );
    const rules = tls ? ACCESS_RULES.replace("host all all", "hostssl all all") : ACCESS_RULES;
    await run("sh", "-c", 'printf %s "$0" > data/pg_hba.conf', rules);
    if (tls) await run("sh", "-c", MAKE_CERTIFICATE);
    await server.start();
  });
  const close = async () => {
    await server.kill();
    await Promise.all([pool.end(), machine.close()]);
  };
  return { url, port, server, pool, [Symbol.asyncDispose]: close };
}
