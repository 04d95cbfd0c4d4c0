import { setMaxListeners } from "node:events";
import { listenAddressOf, settingsOf } from "@kova-feed/config";
import type { Listener } from "@kova-feed/delivery";
import { feedStatus } from "@kova-feed/group";
import { openStore } from "@kova-feed/iggy";
import type { FeedSection, Logger } from "@kova-feed/protocol";
import { AbortScope, dependenciesOf, handleOf, loggerOf, OutageTracker } from "@kova-feed/runtime";
import { addAccess } from "./access.ts";
import { createApp } from "./app.ts";
import { bind } from "./bind.ts";
import { addGatewaySamples, healthOfGateway } from "./gateway-signals.ts";
import { addGroupRoutes } from "./group-routes.ts";
import { HttpGroups } from "./http-groups.ts";
import { addLetterRoutes } from "./letter-routes.ts";
import { addOperatingRoutes } from "./operating-routes.ts";
import { addPageRoutes } from "./page-routes.ts";
import { Parts } from "./parts.ts";
import { Feed } from "./reading/feed.ts";
import { Hub } from "./reading/hub.ts";
import { Identity } from "./reading/identity.ts";
import { addReadingRoutes } from "./reading/routes.ts";
import { ScopeGuard } from "./scope-guard.ts";
import { StatusWatch } from "./status-watch.ts";
import { Traffic } from "./traffic.ts";
import { startWebhook } from "./webhook.ts";

export interface GatewayOptions {
  /** The `[feed]` section. `enabled` is ignored. */
  config: FeedSection;
  logger?: Logger;
  /** Aborting it stops the gateway, or a start that is still waiting for Iggy. */
  signal?: AbortSignal;
}

export interface Gateway extends AsyncDisposable {
  url: string;
  /** Ends the clients' connections, and lets the webhooks finish and save. Never rejects. */
  stop(): Promise<void>;
  /** Resolves after a stop, and rejects with what ended the gateway otherwise. That is logged if this is never read. */
  readonly done: Promise<void>;
}

/** Resolves once Iggy has answered and the webhooks have joined. Until then the routes answer 503. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { config, signal } = options;
  const logger = loggerOf(options.logger);
  const settings = settingsOf(config);
  const address = listenAddressOf(config);
  const store = await openStore(settings, logger);
  const scope = new AbortScope(signal);
  // Each webhook follows it.
  setMaxListeners(0, scope.signal);
  const outages = new OutageTracker(logger, "Iggy answers again.");
  const hub = new Hub(store, outages);
  const identity = new Identity(settings, hub);
  const status = new StatusWatch(() => feedStatus(store, config), hub);
  const feed = new Feed(hub, identity, store.records, scope.signal);
  const traffic = new Traffic(scope.signal, feed.unsent);
  const guard = new ScopeGuard(store, config);
  // `run` hands in the parts of its whole process.
  const { parts: ofRun } = dependenciesOf<{ parts?: Parts }>(options, {});
  const parts = ofRun ?? new Parts(["gateway"]);
  const groups = new HttpGroups({ config, store, logger, meters: parts.meters });
  const webhooks: Pick<Listener, "stop" | "done">[] = [];
  const app = await createApp(logger);
  const close = async () => {
    scope[Symbol.dispose]();
    // The port stays open for the last acks.
    await Promise.all([groups.close().then(() => app.close()), ...webhooks.map((webhook) => webhook.stop())]);
    await store.close();
  };
  try {
    addAccess(app, config.http, guard);
    addReadingRoutes(app, feed, traffic);
    addGroupRoutes(app, groups, traffic);
    addLetterRoutes(app, store, logger);
    addOperatingRoutes(app, { hub, status, parts, ofRun });
    addGatewaySamples(parts, { store, status, traffic }, scope.signal);
    addPageRoutes(app);
    const url = await bind(app, address, "feed.http.address");
    if (config.http?.signing_secret) {
      const endRefused = () => traffic.endWhere((grant) => guard.refusalOf(grant.scope));
      // Before the hub opens, so that no record reaches a scope which has not been checked against the feed's rules.
      await outages.retry(() => guard.look(), scope.signal).then(endRefused);
      void guard.watch(scope.signal, endRefused);
    }
    await hub.open(scope.signal);
    for (const webhook of config.webhook ?? [])
      webhooks.push(await startWebhook(webhook, { config, store, logger, signal: scope.signal, parts }));
    await status.start(scope.signal);
    const done = Promise.all([hub.run(scope.signal), ...webhooks.map((webhook) => webhook.done)])
      .then(
        () => {},
        (error) => {
          if (!scope.signal.aborted) throw error;
        },
      )
      .finally(close);
    hub.refresh(scope.signal).then(
      (view) => identity.follow(view),
      () => {},
    );
    parts.setCheck("gateway", () => healthOfGateway(hub));
    logger.info({ url }, `Serving on ${url}`);
    return handleOf(done, { scope, logger }, { url });
  } catch (error) {
    await close();
    throw error;
  }
}
