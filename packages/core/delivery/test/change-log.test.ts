import { memoryLogger } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { deliverOnce, policyOf } from "../src/index.ts";

function change() {
  const record = { op: "insert", ns: "shop.orders", id: 17, before: {}, after: {}, lsn: 5 };
  return { id: [0, 1], record, timeMs: 0, sizeBytes: 1, extra: {}, reread: change };
}

test.each([
  { loop: "concurrent", serial: undefined },
  { loop: "serial", serial: { tx: {} } },
])("the $loop loop's log names a change's group, collection, document and dead letter", async ({ serial }) => {
  const logger = memoryLogger();
  const onChange = () => Promise.reject(new Error("No."));
  const policy = policyOf({ group: "mail", attempts: 2, onChange, logger }, ["group"]);
  const given = { policy, source: { deadLetter: async () => "0-41" }, pauseMs: () => 0 };
  await deliverOnce([{ kind: "change", change: change(), after: 1 }], given, serial);
  const [retry, letter] = logger.lines;
  const fields = '{"group":"mail","ns":"shop.orders","id":"17","lsn":5';
  expect(retry).toContain(`A retry in the group "mail": shop.orders 17 has failed 1 time(s): No. ${fields}`);
  expect(letter).toContain('A dead letter of shop.orders 17 in the group "mail", with the id 0-41: No.');
  expect(letter).toContain(`${fields},"letter":"0-41"`);
});
