import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { TcpConnections } from "../src/tcp-connections.ts";

/** As the SDK behaves when it has dialled a follower: during the login it swaps its socket for one to the leader. */
function redirectingSdk() {
  const clients = [];
  const getRawClient = () => {
    const raw = { socket: new EventEmitter(), connection: new EventEmitter(), destroy() {} };
    raw.getReadStream = () => raw.socket;
    raw.authenticate = async () => {
      const first = raw.socket;
      raw.socket = new EventEmitter();
      first.emit("close");
    };
    clients.push(raw);
    return raw;
  };
  return { clients, getRawClient, SimpleClient: class {} };
}

test("a connection outlasts the SDK's move to the leader, and ends with the leader's socket", async () => {
  const sdk = redirectingSdk();
  const connections = new TcpConnections(sdk, [new URL("tcp://127.0.0.1:1")], { token: "t" });
  expect(await connections.use({ action: "ask" }, async () => "answer")).toBe("answer");
  const cutOff = connections.use({ action: "ask" }, () => new Promise(() => sdk.clients[0].socket.emit("close")));
  await expect(cutOff).rejects.toThrow("the connection was closed");
});

test("an SDK that connects only with its first command is refused by name", async () => {
  const sdk = {
    getRawClient: () => ({ getReadStream: () => expect.unreachable(), destroy() {} }),
    SimpleClient: class {},
  };
  const connections = new TcpConnections(sdk, [new URL("tcp://127.0.0.1:1")], { token: "t" });
  await expect(connections.use({ action: "ask" }, async () => {})).rejects.toMatchObject({ code: "SDK_MISMATCH" });
});

test("a call that gets no answer ends the idle connections too, and one that is cancelled does not", async () => {
  const sdk = redirectingSdk();
  const connections = new TcpConnections(sdk, [new URL("tcp://127.0.0.1:1")], { token: "t" });
  const connectionOfCall = () => connections.use({ action: "ask" }, async (_, raw) => sdk.clients.indexOf(raw));
  expect(await Promise.all([connectionOfCall(), connectionOfCall(), connectionOfCall()])).toEqual([0, 1, 2]);

  const caller = new AbortController();
  const cancelled = connections.use({ action: "ask", signal: caller.signal }, () => new Promise(() => caller.abort()));
  await expect(cancelled).rejects.toMatchObject({ code: "UNREACHABLE" });
  expect(await connectionOfCall()).toBe(1);

  const unanswered = connections.use({ action: "ask", timeoutMs: 50 }, () => new Promise(() => {}));
  await expect(unanswered).rejects.toThrow("no answer in 50 ms");
  expect(await connectionOfCall()).toBe(3);
});
