// The rows that a copy writes, into a table like its own, from a bare loop. Making them is not timed.
// Writing each batch as JSON is timed if it `sendsAs` objects. Otherwise what is left is PostgreSQL's work alone.

import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { digestOf } from "@kova-feed/runtime";
import { BSON } from "mongodb";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { orderOf } from "../orders.ts";
import { finish, job, nowMs } from "./meter.ts";

const BATCH_SIZE = 1_000;
const { postgresUrl, events, documents = events, sizeBytes = 0, sendsAs = "objects" } = job;
const client = new pg.Client({ connectionString: postgresUrl });
await client.connect();
await client.query(
  "drop table if exists bare.orders; create table bare.orders (like bare.model including all); checkpoint",
);

function batchFrom(from: number): object[] {
  return Array.from({ length: Math.min(BATCH_SIZE, documents, events - from) }, (_, index) => {
    const order = {
      ...orderOf((from + index) % documents, sizeBytes),
      status: from + index < documents ? "new" : "paid",
    };
    const [id, { status, total, placedAt }] = [order._id.toHexString(), order];
    const facts = { id, id_digest: `\\x${digestOf(id)}`, lsn: from + index, changed_at: new Date() };
    return { ...facts, doc: BSON.EJSON.serialize(order), status, total, placed_at: placedAt };
  });
}
const changes = ["id", "doc", "lsn", "changed_at", "status", "total", "placed_at"].map(
  (name) => `${name} = excluded.${name}`,
);
const UPSERT = `insert into bare.orders select * from jsonb_populate_recordset(null::bare.orders, $1) on conflict (id_digest) do update set ${changes}`;

const COPY = "copy bare.orders (id, id_digest, lsn, changed_at, doc, status, total, placed_at) from stdin (format csv)";

function csvOf(rows: object[]): string {
  const textOf = (value: unknown) =>
    typeof value === "object" && !(value instanceof Date) ? JSON.stringify(value) : JSON.parse(JSON.stringify(value));
  return rows
    .map((row) => `${Object.values(row).map((value) => `"${String(textOf(value)).replaceAll('"', '""')}"`)}\n`)
    .join("");
}

let spentMs = 0;
for (let from = 0; from < events; from += BATCH_SIZE) {
  const rows = batchFrom(from);
  const text = sendsAs === "text" ? JSON.stringify(rows) : undefined;
  const csv = sendsAs === "COPY" ? csvOf(rows) : undefined;
  const beganMs = nowMs();
  if (csv) await pipeline(Readable.from([csv]), client.query(copyFrom(COPY)));
  else await client.query(UPSERT, [text ?? JSON.stringify(rows)]);
  spentMs += nowMs() - beganMs;
}
finish({ events, seconds: spentMs / 1000, cpuSeconds: 0, residentMb: 0 });
