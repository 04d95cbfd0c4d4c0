import { groupReport } from "@kova-feed/group";
import { startCopy, verifyCopy } from "@kova-feed/postgres";
import { memoryLogger, startPostgres, until } from "@kova-feed/testkit";
import { owned, relayKit } from "@kova-feed/testkit/kit";
import { beforeAll, beforeEach } from "vitest";

/** The relay's kit, with PostgreSQL and a schema for each test. */
export function copyKit() {
  const kit = relayKit();
  beforeAll(async () => {
    kit.postgres = await startPostgres();
    return () => kit.postgres[Symbol.asyncDispose]();
  });
  beforeEach(() => {
    const logger = memoryLogger();
    /** `tables` is by the collection's name alone. `$.` in a query stands for the test's schema. */
    kit.copyConfig = (tables = { orders: {} }, more = {}) => {
      const named = Object.entries(tables).map(([name, table]) => [`${kit.name}.${name}`, table]);
      const copy = { name: "c", to: kit.postgres.url, schema: kit.name, tables: Object.fromEntries(named), ...more };
      return { ...kit.feed.config, copy: [copy] };
    };
    kit.rows = async (text, values) =>
      (await kit.postgres.pool.query({ text: text.replaceAll("$.", `${kit.name}.`), values, rowMode: "array" })).rows;
    kit.start = async (config, more) => owned(await startCopy({ config, logger, ...more }));
    kit.loaded = async (config, more) => {
      const copy = await kit.start(config, more);
      await Promise.race([copy.done, until("it follows", () => copy.status().warnings && !copy.status().progress)]);
      return copy;
    };
    kit.verify = (config, more) => verifyCopy({ config, logger, ...more });
    kit.report = () => groupReport(kit.feed.store, "copy-c");
  });
  return kit;
}
