// What the last `verify` of a copy found. It is kept beside the requests of `verify`, and so is deleted with the group.

import type { Store } from "@kova-feed/log";
import { readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

export const VERIFY_RESULTS = ["right", "wrong", "repaired", "failed"] as const;

export const LastVerifySchema = Type.Object({
  at: Type.String({ description: "When it ended, as an ISO time." }),
  result: Type.Union(VERIFY_RESULTS.map((result) => Type.Literal(result))),
  rows: Type.Integer({ minimum: 0, description: "How many rows were missing, extra or different." }),
});
export type LastVerify = Static<typeof LastVerifySchema>;

const EntrySchema = Type.Object({ v: Version, last: Type.Optional(LastVerifySchema) });

export async function readLastVerify(store: Store, group: string): Promise<LastVerify | undefined> {
  const { value } = await store.register(store.verifyRequests(group), 0).read();
  return value === undefined ? undefined : readStored(EntrySchema, value, "result of verify").last;
}
