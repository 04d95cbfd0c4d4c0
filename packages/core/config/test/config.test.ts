import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseAddresses } from "@kova-feed/iggy";
import { scratchDirectory } from "@kova-feed/testkit";
import { afterEach, expect, test, vi } from "vitest";
import { settingsOf } from "../src/config.ts";
import { readConfig } from "../src/read-config.ts";

const SECTION = `[feed]
enabled = false
address = "127.0.0.1:8090"
username = "iggy"
password = "s3cret"
stream = "kova"
topic = "changes"
`;

function read(content) {
  using directory = scratchDirectory();
  writeFileSync(join(directory.path, "kova.toml"), content);
  return readConfig(join(directory.path, "kova.toml"));
}

afterEach(() => void vi.unstubAllEnvs());

test("a file as Windows saves it, or the server's own, reads like a clean one", () => {
  expect(read(SECTION)).toMatchObject({ enabled: false, address: "127.0.0.1:8090", topic: "changes" });
  expect(read(`\ufeff${SECTION.replaceAll("\n", "\r\n")}`)).toEqual(read(SECTION));
  expect(read(`big = 9223372036854775807\n[storage]\nanything = 1\n${SECTION}`)).toEqual(read(SECTION));
  expect(read("[storage]\n")).toEqual({});
});

test("the environment wins over the file", () => {
  vi.stubEnv("KOVA_FEED_PASSWORD", "12345");
  vi.stubEnv("KOVA_FEED_ENABLED", "true");
  vi.stubEnv("KOVA_FEED_RELAY_URI", "mongodb://db");
  vi.stubEnv("KOVA_FEED_RELAY_INCLUDE", "a.b, c.*");
  expect(read(SECTION)).toMatchObject({
    password: "12345",
    enabled: true,
    relay: { uri: "mongodb://db", include: ["a.b", "c.*"] },
  });
});

test("a login in the environment wins over a token in the file", () => {
  vi.stubEnv("KOVA_FEED_PASSWORD", "12345");
  expect(settingsOf(read(`${SECTION}token = "old"`)).credentials).toEqual({ username: "iggy", password: "12345" });
});

test("redaction rules in the environment are added to the file's", () => {
  const file = `${SECTION}[feed.redact]\n"db.users" = ["ssn"]\n"db.staff" = ["home address"]`;
  vi.stubEnv("KOVA_FEED_REDACT", '{"db.users": ["pin"], "billing.*": ["iban"]}');
  expect(read(file).redact).toEqual({
    "db.users": ["ssn", "pin"],
    "db.staff": ["home address"],
    "billing.*": ["iban"],
  });
  for (const malformed of ['{"db.users": "pin"}', "pin", '["pin"]']) {
    vi.stubEnv("KOVA_FEED_REDACT", malformed);
    expect(() => read(file)).toThrow("feed.redact");
  }
});

test.each([
  ["[feed.relay]\ninclude = []", "left out for everything"],
  ['[feed.relay]\nexclude = ["db.users, db.staff"]', "no comma"],
  ['[feed.redact]\n"db.users, db.staff" = ["ssn"]', "no comma"],
  ['[feed.redact]\n"db.users " = ["ssn"]', "stray space"],
  ['[feed.redact]\n"db.users" = ["ssn, pin"]', "comma"],
  ['[feed.redact]\n"db.users" = ["card. number"]', "stray space"],
  ['pasword = "s3cret"', 'Did you mean "password"?'],
  ["[feed.relay]\nincldue = []", 'Did you mean "include"?'],
  ["token = s3cret", "line 8"],
  ["partitions = 0", "from 1 to 64"],
  ['retention = "7"', '"7d"'],
  ['[feed.relay]\ninclude = ["orders"]', '"db.orders"'],
  ['[feed.redact]\n"db.users" = ["_id"]', "not _id"],
  ['[feed.redact]\n"db.users" = ["card..number"]', "no empty step"],
  ['[feed.redact]\n"db.users" = "ssn"', "a list of fields"],
  ['[feed.redact]\ndb.users = ["ssn"]', "quoted namespace"],
  ['[feed.redact]\nusers = ["ssn"]', "no namespace"],
])("%j is refused with its fix and without the password", (line, fix) => {
  expect(() => read(SECTION + line)).toThrow(fix);
  expect(() => read(SECTION + line)).not.toThrow("s3cret");
});

test("a file that is missing or not UTF-8, and a missing login, are named", () => {
  expect(() => readConfig("no-such.toml")).toThrow("no-such.toml does not exist");
  expect(() => read(Buffer.from(`\ufeff${SECTION}`, "utf16le"))).toThrow("not UTF-8");
  expect(() => settingsOf({})).toThrow("no login");
});

test.each(["localhost", "ftp://host:1", "http://user:s3cret@host:1"])("the address %s is refused", (address) => {
  expect(() => parseAddresses([address])).toThrow(/^feed.address is not valid/);
});
