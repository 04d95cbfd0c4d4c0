import { settingsOf } from "@kova-feed/config";
import type { AnyOptions, AsJson, Decoding, Listener, Target, TxOf } from "@kova-feed/delivery";
import { checkedReport, policyOf } from "@kova-feed/delivery";
import { joinGroup, type RecordText } from "@kova-feed/group";
import { openStore } from "@kova-feed/iggy";
import type { JsonObject } from "@kova-feed/protocol";
import { checkGroupName, dependenciesOf } from "@kova-feed/runtime";
import { type LoadOptions, Loads } from "./loads.ts";
import type { GroupOptions, ListenOptions, UngroupedOptions } from "./options.ts";
import { checkGroupOptions, GROUP_KEYS, loadedBy } from "./options.ts";
import { checkUngrouped, listenUngrouped } from "./ungrouped.ts";

type OptionsFor<Stored, Tx> = ListenOptions<AsJson<Stored>, Tx> & { exactlyOnce: Target<Tx> };

export interface FeedListener extends Listener {
  /**
   * Has the publisher send what these collections hold, as snapshot records among the live changes. It waits its turn, and
   * resolves once all are published, which can be before they are handled. It rejects if it is refused or fails.
   */
  load(options: LoadOptions): Promise<void>;
}

/** Hears every change from now on, beside any other listener. Waits while Iggy is down or has no topic. */
export function listen<Image>(options: UngroupedOptions<Image> & Decoding<Image>): Promise<Listener>;
export function listen<Stored = JsonObject>(options: UngroupedOptions<AsJson<Stored>>): Promise<Listener>;
/** Joins a group, and resolves once it has, whether or not this member owns a partition. Waits while Iggy is down. */
export function listen<Image, Tx = undefined>(
  options: ListenOptions<Image, Tx> & Decoding<Image>,
): Promise<FeedListener>;
export function listen<Stored = JsonObject>(options: OptionsFor<Stored, TxOf<"postgres">>): Promise<FeedListener>;
export function listen<Stored = JsonObject>(options: OptionsFor<Stored, TxOf<"mongo">>): Promise<FeedListener>;
export function listen<Stored = JsonObject, Tx = undefined>(
  options: ListenOptions<AsJson<Stored>, Tx>,
): Promise<FeedListener>;
export async function listen(given: object): Promise<Listener> {
  const options = given as GroupOptions & AnyOptions<RecordText>;
  const policy = policyOf(options, GROUP_KEYS);
  const { config, group, snapshots = false, owner, signal } = options;
  // A name that is undefined by mistake must not have every instance handle every change.
  const hasGroup = "group" in options;
  if (hasGroup) checkGroupName(group);
  else checkUngrouped(options);
  checkGroupOptions(options);
  const loaded = loadedBy(options);
  const from = options.from === "snapshot" ? "now" : (options.from ?? "now");
  const settings = settingsOf(config);
  const store = await dependenciesOf(options, { openStore }).openStore(settings, policy.logger);
  try {
    if (!hasGroup) return await listenUngrouped(store, policy, { from, snapshots, signal });
    const loads = new Loads({ store, name: group, snapshots }, policy.logger);
    const report = () => {
      const own = checkedReport(options.report);
      return { ...own, problem: loads.problem ?? own.problem };
    };
    const close = () => loads.close().then(() => store.close());
    const feed = `${settings.stream}/${settings.topic}`;
    const listener = await joinGroup({
      store,
      feed,
      group,
      policy,
      from,
      loaded,
      snapshots,
      owner,
      report,
      signal,
      close,
    });
    return Object.assign(listener, { load: (load: LoadOptions) => loads.request(load) });
  } catch (error) {
    await store.close();
    throw error;
  }
}
