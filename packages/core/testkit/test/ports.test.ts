import { expect, test, vi } from "vitest";

/** Where in its block a new process draws. A later process may get the same block. */
async function placesDrawn(drawer, count) {
  vi.resetModules();
  const ports = await import("../src/servers/ports.ts");
  return (await Promise.all(Array.from({ length: count }, ports[drawer]))).map((port) => port % 400);
}

test("Iggy's TCP port is never one that an earlier process gave to another server", async () => {
  const others = new Set(await placesDrawn("freePort", 280));
  const own = await placesDrawn("freeIggyTcpPort", 80);
  expect([others.size, own.filter((place) => others.has(place))]).toEqual([280, []]);
});
