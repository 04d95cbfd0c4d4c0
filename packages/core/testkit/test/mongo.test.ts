import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { startMongo } from "../src/servers/mongo.ts";

// No container is started: the first command comes back as the error.
vi.mock("../src/servers/container.ts", () => ({
  hasDockerEngine: async () => true,
  containerMachine: async () => ({ kind: "container", run: (command) => Promise.reject(command), close() {} }),
}));

test("in a container mongod gets the setting that lets 8.0 start on Linux 6.19 and later", async () => {
  await expect(startMongo()).rejects.toMatchObject({ env: { GLIBC_TUNABLES: "glibc.pthread.rseq=1" } });
});

test("so does the compose file's", () => {
  const compose = readFileSync(new URL("../../../../compose.yaml", import.meta.url), "utf8");
  expect(/^ {2}mongo:\n(?: {4}.*\n)+/m.exec(compose)[0]).toContain("GLIBC_TUNABLES: glibc.pthread.rseq=1");
});
