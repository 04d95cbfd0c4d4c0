import { request } from "node:http";
import { homedir } from "node:os";
import { until } from "../waiting.ts";
import { type Machine, NOBODY } from "./machine.ts";

/** Asks the engine itself: a `docker` command proves nothing, and testcontainers can wait for ever on a dead socket. */
export async function hasDockerEngine(): Promise<boolean> {
  const { DOCKER_HOST: host, KOVA_TEST_CONTAINERS: wanted } = process.env;
  if (wanted === "never") return false;
  if (host && !host.startsWith("unix://")) return true;
  const sockets = host ? [host.slice(7)] : ["/var/run/docker.sock", `${homedir()}/.docker/run/docker.sock`];
  const ping = (socketPath: string) =>
    new Promise<boolean>((resolve) => {
      request({ socketPath, path: "/_ping", signal: AbortSignal.timeout(2_000) }, (reply) => {
        reply.resume();
        resolve(reply.statusCode === 200);
      })
        .on("error", () => resolve(false))
        .end();
    });
  return (await Promise.all(sockets.map(ping))).includes(true);
}

/**
 * One idle container in which servers are started by hand. They can then be killed and restarted with their data,
 * and the members of a replica set have the same address inside it and outside.
 */
export async function containerMachine(image: string, ports: number[], forIggy = false): Promise<Machine> {
  const { GenericContainer, Wait } = await import("testcontainers");
  class OnLoopback extends GenericContainer {
    protected override async beforeContainerCreated(): Promise<void> {
      const bindings = ports.map((port) => [`${port}/tcp`, [{ HostIp: "127.0.0.1", HostPort: String(port) }]]);
      this.hostConfig.PortBindings = Object.fromEntries(bindings);
      // Docker's default profile forbids io_uring.
      if (forIggy) Object.assign(this.hostConfig, { SecurityOpt: ["seccomp=unconfined"], CapAdd: ["SYS_NICE"] });
      if (forIggy && process.env.KOVA_TEST_MEMLOCK !== "default") {
        this.hostConfig.Ulimits = [{ Name: "memlock", Soft: -1, Hard: -1 }];
      }
    }
  }
  const container = await new OnLoopback(image)
    .withEntrypoint(["sh", "-c"])
    .withCommand(["echo ready; while :; do sleep 1; done"])
    .withExposedPorts(...ports.map((port) => ({ container: port, host: port })))
    .withWaitStrategy(Wait.forLogMessage("ready"))
    .start();
  const shell = (script: string, args: string[], env?: Record<string, string>) =>
    container.exec(["sh", "-c", script, "sh", ...args], { env });
  return {
    kind: "container",
    bindHost: "0.0.0.0",
    async run({ name, program, args = [], env, files = {}, unprivileged, signals }) {
      const directory = `/tmp/servers/${name}`;
      await shell('mkdir -p "$1"', [directory]);
      for (const [file, text] of Object.entries(files)) {
        await shell('umask 077; printf %s "$2" > "$1"', [`${directory}/${file}`, text]);
      }
      const start = 'cd "$1"; shift; "$@" >> "$PWD.log" 2>&1 < /dev/null & echo $!';
      const asUser = unprivileged ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
      if (unprivileged) await shell('chown "$1:$1" "$2"', [String(NOBODY), directory]);
      const pid = (await shell(start, [directory, ...asUser, program, ...args], env)).stdout.trim();
      const exited = async () => (await shell('kill -0 "$1"', [pid])).exitCode !== 0;
      return {
        pid: undefined,
        exited,
        log: async () => (await shell('cat "$1.log"', [directory])).stdout,
        async end(signal) {
          await shell('kill -s "$1" "$2"', [(signals?.[signal] ?? signal).slice(3), pid]);
          await until(`${program} has ended`, exited);
        },
      };
    },
    wipe: async (name) => void (await shell('rm -rf "/tmp/servers/$1"', [name])),
    close: async () => void (await container.stop({ timeout: 0 })),
  };
}
