import { BSON, ObjectId } from "mongodb";

const SKUS = ["kettle", "toaster", "teapot", "café press", "mug"];

/** An order of about `sizeBytes` as BSON. Larger ones have more lines, not one long string. */
export function orderOf(index: number, sizeBytes: number) {
  const order = {
    _id: ObjectId.createFromTime(index),
    number: index,
    status: "new",
    placedAt: new Date(1_760_000_000_000 + index * 1_237),
    total: index * 0.25 + 9.99,
    customer: {
      id: ObjectId.createFromTime(index % 5_000),
      email: `customer${index % 5_000}@example.com`,
      vip: index % 7 === 0,
    },
    lines: [] as object[],
  };
  const lineOf = (line: number) => ({
    sku: `${SKUS[(index + line) % SKUS.length]}-${line}`,
    qty: 1 + ((index + line) % 4),
    price: 4.5 + line,
    note: "Leave it with the neighbour if nobody answers",
  });
  const lines = Math.round((sizeBytes - BSON.calculateObjectSize(order)) / (BSON.calculateObjectSize(lineOf(0)) + 4));
  order.lines = Array.from({ length: lines }, (_, line) => lineOf(line));
  return order;
}
