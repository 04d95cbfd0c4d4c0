// Answers that no local server gives: a fail point cannot choose its message.
import { MongoCompatibilityError, MongoMissingDependencyError, MongoNetworkError, MongoServerError } from "mongodb";
import { expect, test } from "vitest";
import { runCommand } from "../src/server/command.ts";
import { errorFor } from "../src/server/refusals.ts";

const answered = (code, message) => errorFor(new MongoServerError({ code, message }), "read the change stream");

test.each([
  ["bad auth : Authentication failed.", "LOGIN_REFUSED"],
  ["bad auth : authentication failed", "LOGIN_REFUSED"],
  ["user is not allowed to do action [changeStream] on [authentication.]", "FORBIDDEN"],
  ["(Unauthorized) not authorized on local to execute command", "FORBIDDEN"],
])("Atlas's 8000 with %j is %s", (message, code) => {
  expect(answered(8000, message).code).toBe(code);
});

test.each([
  [40324, "Unrecognized pipeline stage name: '$changeStreamSplitLargeEvent'"],
  [40415, "BSON field '$changeStream.showExpandedEvents' is an unknown field."],
  [2, "Enumeration value 'whenAvailable' for field '$changeStream.fullDocument' is not a valid value."],
])("a server that is too old, and answers %i, is told to upgrade", (code, message) => {
  expect(answered(code, message).fix).toContain("6.0.9");
});

test("a server that is too old for the driver is no outage", () => {
  const error = new MongoCompatibilityError("Server at db:27017 reports maximum wire version 6");
  expect(errorFor(error, "answer")).toMatchObject({ retriable: false, fix: expect.stringContaining("6.0.9") });
});

test("a module that the driver lacks is no outage", () => {
  const error = new MongoMissingDependencyError("Optional module `kerberos` not found.", { cause: new Error() });
  expect(errorFor(error, "answer")).toMatchObject({ retriable: false, reason: expect.stringContaining("kerberos") });
});

test("a failed connection is not called an overload, though the driver labels it as one", () => {
  const error = new MongoNetworkError("connect ECONNREFUSED");
  error.addErrorLabel("SystemOverloadedError");
  expect(errorFor(error, "answer")).toMatchObject({ retriable: true, fix: expect.stringContaining("running") });
});

test("a bad certificate on one member does not end a start while another is only down", async () => {
  const failing = (code) => ({ error: new MongoNetworkError(code, { cause: Object.assign(new Error(), { code }) }) });
  const servers = new Map(["CERT_HAS_EXPIRED", "ECONNREFUSED"].map((code) => [code, failing(code)]));
  const error = Object.assign(new Error("Server selection timed out"), { reason: { servers } });
  const db = { client: {}, command: () => Promise.reject(error) };
  await expect(runCommand(db, { ping: 1 }, { action: "answer" })).rejects.toMatchObject({
    retriable: true,
    reason: expect.stringContaining("EXPIRED"),
  });
});
