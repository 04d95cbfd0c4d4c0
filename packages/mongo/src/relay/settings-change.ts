// Carries out what settings.ts decides: stores a new holder's settings, and puts them in force once the stream is there.

import { type ClusterTime, type Hello, lsnOf, type ResumePoint, Selection, tryStream } from "@kova-feed/change-stream";
import { type RelaySettings, relaySettingsOf, standaloneNotice } from "@kova-feed/log";
import type { Notice } from "@kova-feed/protocol";
import { type OutageTracker, sleep } from "@kova-feed/runtime";
import type { Checkpointer } from "./checkpointer.ts";
import type { ProcessContext } from "./context.ts";
import { fellowsOf } from "./fellows.ts";
import { gapsForResumed } from "./resumed-collections.ts";
import type { SendQueue } from "./send-queue.ts";
import { afterSwitch, judgeSettings, publishedThrough, withFormer, withNewSettings } from "./settings.ts";
import { helloOfAll } from "./starting-place.ts";

const ASK_FOR_MAJORITY_EVERY_MS = 50;

interface SettingsChangeOptions {
  context: ProcessContext;
  checkpointer: Checkpointer;
  queue: SendQueue;
  outages: { mongo: OutageTracker; iggy: OutageTracker };
  signal: AbortSignal;
}

export class SettingsChange {
  readonly #options: SettingsChangeOptions;

  constructor(options: SettingsChangeOptions) {
    this.#options = options;
  }

  /** Call before anything is published. */
  async offerOwn(): Promise<void> {
    const { context, checkpointer } = this.#options;
    const { checkpoint } = checkpointer;
    const own = relaySettingsOf(context.config);
    const verdict = judgeSettings(checkpoint, own, context.startNumber);
    if (verdict === "outdated") {
      const settings = checkpoint.next?.settings ?? checkpoint.settings;
      const fact = "A relay that started later has stored another include, exclude, outbox or numbers.";
      context.logger.warn({ settings }, `${fact} This relay goes on with those. Restart it to have its own apply.`);
    }
    if (verdict === "new") {
      await this.#tryOut(own);
      const after = publishedThrough(checkpoint) ?? (await this.#committedNow());
      checkpointer.update(withNewSettings(checkpoint, own, after));
      await this.#countFellowsAsFormer();
    }
    const startNumber = Math.max(checkpoint.startNumber, context.startNumber);
    await checkpointer.save({ startNumber, stoppedCleanly: undefined });
  }

  /** Call once Iggy has everything up to `point`, and nothing beyond it. */
  async switchAt(point: ResumePoint, next: RelaySettings): Promise<void> {
    const { context, checkpointer, queue, outages, signal } = this.#options;
    const { checkpoint } = checkpointer;
    const gaps = await gapsForResumed(context, { checkpoint, next, lsn: lsnOf(point), outages, signal });
    for (const gap of gaps) this.#publish(gap);
    await queue.flushed();
    await checkpointer.save(afterSwitch(checkpoint, next, point));
    context.logger.info({ settings: next }, "The relay's new settings apply from here on.");
  }

  /** A collection that another shard's relay has published, and this one has not, has had a break too. */
  async #countFellowsAsFormer(): Promise<void> {
    const { context, checkpointer, outages, signal } = this.#options;
    const fellows = await outages.iggy.retry(() => fellowsOf(context.store, context.primary.deployment), signal);
    for (const { settings } of fellows)
      if (settings) checkpointer.update({ former: withFormer(checkpointer.checkpoint.former, settings) });
  }

  #publish(gap: Notice): void {
    const { context, queue } = this.#options;
    context.logger.warn({ ns: gap.ns }, `${gap.message} A gap says so.`);
    queue.push(standaloneNotice(gap, `${context.name} ${gap.ns} ${gap.lsn}`));
  }

  /** Settings that MongoDB refuses must not be left for the standbys. */
  async #tryOut(settings: RelaySettings): Promise<void> {
    const { context, outages, signal } = this.#options;
    const server = await this.#hello();
    await outages.mongo.retry(() => tryStream(context.client, server, new Selection(settings).target), signal);
  }

  /** At or after every write so far, and safe from a rollback. A new primary can understate what is committed. */
  async #committedNow(): Promise<ClusterTime> {
    let server = await this.#hello();
    const { now } = server;
    while (server.committed < now) {
      await sleep(ASK_FOR_MAJORITY_EVERY_MS, this.#options.signal);
      server = await this.#hello();
    }
    return server.committed;
  }

  #hello(): Promise<Hello> {
    const { context, checkpointer, outages, signal } = this.#options;
    const { settings } = checkpointer.checkpoint;
    return helloOfAll({ client: context.client, settings, outages: outages.mongo, signal });
  }
}
