import { expect, test } from "vitest";
import { fieldsIn } from "../src/sample/secrets.ts";

const secretsOf = (document, ns = "db.c") => [...fieldsIn(ns, [{ _id: 1, ...document }]).secrets];

test.each([
  "password",
  "passwordHash",
  "PASSWORD_HASH",
  "hashed-passwd",
  "apiKey",
  "API_KEY",
  "refreshToken",
  "client_secret",
  "SSN",
  "userPwd",
  "cvv",
  "hash",
])("%s looks like a secret", (name) => expect(secretsOf({ [name]: "x" })).toEqual([name]));

test.each([
  ["secretary", "Ada"],
  ["tokenizer", "bpe"],
  ["tokenCount", "3"],
  ["promptTokens", 3],
  ["hasPassword", true],
  ["passwordChanged", { $date: "2026-01-01T00:00:00Z" }],
  ["contentHash", "x"],
  ["shipping", "x"],
  ["passenger", "x"],
])("%s does not", (name, value) => expect(secretsOf({ [name]: value })).toEqual([]));

test("a secret is found at any depth, through arrays, and by the shape of its value", () => {
  const document = {
    devices: [{ push: { Token: "x" } }],
    card: { number: "4", last4: "4" },
    credentials: { password: "x" },
    legacy: "$2b$10$abc",
    links: ["postgres://ada:pw@db/app"],
  };
  expect(secretsOf(document)).toEqual(["card.number", "credentials", "devices.push.Token", "legacy", "links"]);
});

test("a key that is data is never named: its parent is hidden whole", () => {
  const { secrets, paths } = fieldsIn("db.c", [{ logins: { "ada@example.com": { token: "x" }, a9f3e1c27b64d805: 1 } }]);
  expect([...secrets]).toEqual(["logins"]);
  expect([...paths]).toEqual(["logins"]);
});

test("the id of a session is one", () => {
  expect(secretsOf({ _id: "x" }, "db.sessions")).toEqual(["_id"]);
  expect(secretsOf({ _id: { $oid: "0".repeat(24) } }, "db.sessions")).toEqual([]);
});
