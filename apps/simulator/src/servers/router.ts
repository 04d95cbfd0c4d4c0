// A router in front of the model's shards. It answers the commands that the relay sends.

import { type ClusterTime, timeOf, timeOfToken, timestampOf } from "@kova-feed/change-stream";
import type { Document } from "mongodb";
import { BSON } from "mongodb";
import { type Cursor, finished, SimulatedMongo } from "./mongo.ts";
import type { Step, Stored } from "./oplog.ts";
import { SHARDS, Shards, withRegion } from "./shards.ts";
import { tokenFor } from "./stream-cursor.ts";

export class SimulatedRouter extends SimulatedMongo {
  readonly shards = new Shards(this.process, this.oplog, () => this.replicate());

  override conflictsWith(steps: readonly Step[]): boolean {
    return steps.some(({ id }) => this.shards.locks(id));
  }

  /** A shard's own failover shows only as a commit that is held, so nothing is rolled back here. */
  override replicate(): void {
    this.shards.take();
    this.oplog.committed = this.oplog.entries.length;
    this.changed.wake();
  }

  protected override async answer(member: number | undefined, command: Document): Promise<Document> {
    const reply = await this.#answer(member, command);
    const now = timestampOf(this.oplog.now);
    return { ...reply, operationTime: now, $clusterTime: { clusterTime: now } };
  }

  protected override spelt(document: Stored): Document {
    return withRegion(document) as Document;
  }

  protected override openCursor([first, ...stages]: Document[]): Cursor {
    const { resumeAfter, startAtOperationTime } = first?.$changeStream ?? {};
    const { shards } = this;
    const filters = stages.map(({ $match }) => $match ?? {});
    const onlyAt = filters.find(({ clusterTime }) => clusterTime)?.clusterTime;
    const onlyTransactions = filters.some(({ txnNumber }) => txnNumber);
    let token: string = resumeAfter?._data ?? tokenFor(timeOf(startAtOperationTime));
    let next = shards.events.findLastIndex((event) => event.token <= token) + 1;
    return {
      get token() {
        return token;
      },
      read(most) {
        const batch: Uint8Array[] = [];
        for (let event = shards.events[next]; event && event.time < shards.frontier; event = shards.events[++next]) {
          if (batch.length >= most) return batch;
          if (event.token <= token) continue;
          token = event.token;
          const isWanted = (event.isInTransaction || !onlyTransactions) && (!onlyAt || timeOf(onlyAt) === event.time);
          if (isWanted) batch.push(event.bytes);
        }
        if (shards.frontier > timeOfToken(token)) token = tokenFor(shards.frontier);
        return batch;
      },
    };
  }

  async #answer(member: number | undefined, command: Document): Promise<Document> {
    const { afterClusterTime, atClusterTime } = command.readConcern ?? {};
    if (afterClusterTime) this.shards.nudge(timeOf(afterClusterTime));
    if (command.hello) return { msg: "isdbgrid", isWritablePrimary: true };
    if (command.listShards) return { shards: SHARDS.map((_id) => ({ _id, host: `${_id}/${_id}:27018` })) };
    if (command.find === "version") return finished([]);
    if (command.pipeline?.[0].$currentOp) return finished(this.#commits());
    if (atClusterTime) await this.#untilCommittedThrough(timeOf(atClusterTime));
    return super.answer(member, command);
  }

  #commits(): Uint8Array[] {
    return [...this.shards.prepared].map(({ transaction, shard }) =>
      BSON.serialize({ ...transaction, preparedOn: SHARDS[shard] }),
    );
  }

  /** A snapshot read waits for the transactions that it may have to show. */
  async #untilCommittedThrough(time: ClusterTime): Promise<void> {
    await this.changed.until(() => [...this.shards.prepared].every(({ commitTime }) => commitTime > time));
  }
}
