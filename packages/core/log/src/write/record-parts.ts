import { digestOf } from "@kova-feed/runtime";
import type { Outgoing } from "../broker.ts";
import { cutIntoParts } from "../parts.ts";
import type { QueuedRecord } from "./queued-message.ts";

/** Each part is a request of its own, and a valid record of the same identity. */
export function* partsOf({ payload, header, meta, beforeAt }: QueuedRecord, limitBytes: number): Generator<Outgoing[]> {
  const { op, ns, id } = JSON.parse(`${payload.toString("utf8", 0, beforeAt)}}`);
  const ending = payload.toString("latin1", payload.lastIndexOf(',"lsn":') + 1, payload.length - 1);
  // An id can itself be too large to repeat in each part. The whole record still holds it.
  const idText = beforeAt < limitBytes / 4 ? payload.toString("utf8", 0, beforeAt) : opening(op, ns, id);
  const envelope = `${idText},"before":null,"after":null,${ending},"part":`;
  // Base64 twice: once in the part, once on the wire.
  const sliceBytes = Math.floor(
    ((limitBytes - 512 - (meta ? 256 : 0)) * 0.75 - Buffer.byteLength(envelope) - 256) * 0.75,
  );
  for (const part of cutIntoParts(payload, sliceBytes)) {
    yield [{ payload: Buffer.from(`${envelope}${JSON.stringify(part)}}`), header, meta }];
  }
}

function opening(op: string, ns: string, id: unknown): string {
  return JSON.stringify({ op, ns, id: { $digest: digestOf(JSON.stringify(id)) } }).slice(0, -1);
}
