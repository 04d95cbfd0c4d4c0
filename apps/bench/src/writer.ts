import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { BSON } from "mongodb";
import { orderOf } from "./orders.ts";

const CONNECTIONS = 16;
const OP_MSG = 2013;
const HEAD_BYTES = 21;
const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

/** One majority insert, as MongoDB's wire message. The server gives it its `_id`. */
function insertMessage(timeField: string): { bytes: Buffer; timeAt: number } {
  const { _id, ...order } = orderOf(1, 1_000);
  const command = {
    insert: "orders",
    documents: [{ ...order, [timeField]: 0.5 }],
    writeConcern: { w: "majority" },
    $db: "bench",
  };
  const bytes = Buffer.concat([Buffer.alloc(HEAD_BYTES), BSON.serialize(command)]);
  bytes.writeInt32LE(bytes.length);
  bytes.writeInt32LE(OP_MSG, 12);
  return { bytes, timeAt: bytes.indexOf(timeField) + timeField.length + 1 };
}

/**
 * Writes at a steady pace, each stamped with the time at which it fell due, so that a stall shows in full.
 * It bypasses the driver, which at 1,000 writes a second would take half a core from what is being measured.
 */
export async function writeAt(host: string, perSecond: number, count: number, timeField: string): Promise<void> {
  const { bytes, timeAt } = insertMessage(timeField);
  const sockets = Array.from({ length: CONNECTIONS }, () =>
    connect({ port: Number(host.split(":")[1]), host: "127.0.0.1", noDelay: true }),
  );
  await Promise.all(sockets.map((socket) => once(socket, "connect")));
  const lanes = sockets.map((): Promise<unknown> => Promise.resolve());
  for (let sent = 0, startMs = nowMs(); sent < count; sent++) {
    while (nowMs() < startMs + (sent * 1000) / perSecond) await sleep(1);
    const [message, lane] = [Buffer.from(bytes), sent % CONNECTIONS];
    const socket = sockets[lane] as (typeof sockets)[number];
    message.writeDoubleLE(nowMs(), timeAt);
    lanes[lane] = Promise.resolve(lanes[lane]).then(() => {
      socket.write(message);
      return once(socket, "data");
    });
  }
  await Promise.all(lanes);
  for (const socket of sockets) socket.destroy();
}
