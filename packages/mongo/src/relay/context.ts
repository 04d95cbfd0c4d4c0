import type { Store } from "@kova-feed/iggy";
import type { Register } from "@kova-feed/lease";
import type { Logger, RelayConfig } from "@kova-feed/protocol";
import type { Trouble } from "@kova-feed/protocol/internal";
import type { Redaction } from "@kova-feed/publisher/internal";
import type { MongoClient } from "mongodb";
import type { Gate } from "./gate.ts";
import type { Selection } from "./selection.ts";

/** What a relay keeps from one term with the lease to the next. */
export interface Setup {
  name: string;
  config: RelayConfig;
  selection: Selection;
  redaction: Redaction;
  client: MongoClient;
  gate: Gate;
  store: Store;
  backfillRequests: Register;
  mongoTrouble: Trouble;
  iggyTrouble: Trouble;
  logger: Logger;
  counts: { published: number };
}
