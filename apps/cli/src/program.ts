import { Command, InvalidArgumentError } from "commander";
import { version } from "./version.ts";

function positive(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 1.");
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

/** Each command is loaded when it is called, so that none pays for another's libraries. */
export function createProgram(stopSignal: () => AbortSignal): Command {
  const program = new Command("kova-feed")
    .description("Each committed write as one JSON record in Apache Iggy.")
    .version(version)
    .option("-c, --config <file>", "the TOML file with the [feed] section", "kova.toml")
    .option("--json", "print JSON")
    .configureHelp({ showGlobalOptions: true });
  const call = async () => (await import("./call.ts")).callOf(program.opts(), stopSignal);

  program
    .command("init")
    .description("look at MongoDB, and write a config that hides the fields which look like secrets")
    .option("--uri <uri>", "MongoDB's address; with a database in it, only that one is published")
    .option("--yes", "ask nothing")
    .action(async (options) => (await import("./commands/init.ts")).init(await call(), options));

  program
    .command("dev")
    .description("run everything on a laptop, with a broker in memory in the place of Iggy; not for production")
    .option("--reset", "forget the records, groups and checkpoints of earlier runs")
    .action(async (options) => (await import("./commands/dev.ts")).dev(await call(), options));

  program
    .command("run")
    .description("run all that the config has, in one process: relay, gateway, webhooks and copies")
    .action(async () => (await import("./commands/run.ts")).run(await call()));

  const relay = program
    .command("relay")
    .description("publish the writes of a MongoDB replica set or cluster")
    .action(async () => (await import("./commands/relay.ts")).relay(await call()));
  relay
    .command("retire <name>")
    .description("delete a stopped relay's checkpoint; what it had yet to publish is never published")
    .action(async (name) => (await import("./commands/retire.ts")).retire(await call(), name));
  relay
    .command("handover")
    .description("end the running relays of each shard, so that this config's relay goes on through the routers")
    .action(async () => (await import("./commands/handover.ts")).handover(await call()));
  relay
    .command("continue <old-topic>")
    .description("move a stopped feed's relays, groups and rules to this config's topic")
    .option("--old-address <address>", "the Iggy that has the old topic (default: the config's)")
    .action(async (topic, options) =>
      (await import("./commands/continue.ts")).continueFrom(await call(), topic, options),
    );

  program
    .command("hook")
    .description("look after commit hooks")
    .command("retire <name>")
    .description("publish the gap of a dead hook that will have no successor, and take it out of status")
    .action(async (name) => (await import("./commands/retire.ts")).retireDeadHook(await call(), name));

  program
    .command("unredact <namespace> <path>")
    .description("remove a redaction rule that the feed has stored")
    .action(async (ns, path) => (await import("./commands/unredact.ts")).unredact(await call(), ns, path));

  program
    .command("tail")
    .description("print records and notices, without joining a group")
    .option(
      "--from <place>",
      "start, now, a time such as 2026-01-31T09:00:00Z, or one ago such as 10m (default: now; with --until, start)",
    )
    .option("--until <place>", "exit at now, or at a time")
    .option("--id <id>", "only the document with this id, as the other commands print it")
    .option("--ns <namespace>", 'only this collection, or "db.*"; may be repeated', collect)
    .option("--when <json>", "only records that meet this condition")
    .option("--count <n>", "stop after this many records", positive)
    .option("--snapshots", "show backfilled documents too")
    .action(async (options) => (await import("./commands/tail.ts")).tail(await call(), options));

  program
    .command("serve")
    .description("give the feed over HTTP: long poll, server-sent events, webhooks and a page")
    .action(async () => (await import("./commands/serve.ts")).serve(await call()));

  program
    .command("copy [name]")
    .description("keep collections in PostgreSQL: one [[feed.copy]], or all of them")
    .action(async (name) => (await import("./commands/copy.ts")).copy(await call(), name));

  program
    .command("verify [name]")
    .description("compare a copy with MongoDB while writes go on; exit with 1 if rows are missing, extra or different")
    .option("--repair", "mend those rows, and exit with 0")
    .option("--table <name>", "only this table or collection; may be repeated", (name, names: string[] = []) => [
      ...names,
      name,
    ])
    .action(async (name, options) => (await import("./commands/verify.ts")).verify(await call(), name, options));

  program
    .command("status")
    .description("show where relays, hooks and groups stand; exit with 1 if any is unhealthy")
    .action(async () => (await import("./commands/status.ts")).status(await call()));

  program
    .command("doctor")
    .description("check the config, Iggy, MongoDB and each copy's target, and print the fix for each failure")
    .action(async () => (await import("./commands/doctor.ts")).doctor(await call()));

  const groups = program.command("groups").description("list, seek, pause, resume or delete groups");
  const groupCommands = () => import("./commands/groups.ts");
  groups
    .command("list", { isDefault: true })
    .description("show each group's members, lag and trouble")
    .action(async () => (await groupCommands()).listGroups(await call()));
  groups
    .command("seek <group> <place>")
    .description(
      "move a group to start, now, a time, one ago such as 10m, or a new snapshot; its members may keep running",
    )
    .action(async (group, place) => (await groupCommands()).seekGroup(await call(), group, place));
  groups
    .command("pause <group>")
    .description("deliver nothing to a group until it is resumed; its members may keep running")
    .action(async (group) => (await groupCommands()).pauseGroup(await call(), group));
  groups
    .command("resume <group>")
    .description("have a paused group go on from where it was")
    .action(async (group) => (await groupCommands()).resumeGroup(await call(), group));
  groups
    .command("delete <group>")
    .description("delete a stopped group, with its dead letters")
    .action(async (group) => (await groupCommands()).deleteGroup(await call(), group));

  const letters = program.command("dead-letters").description("list, show, redrive or discard dead letters");
  const letterCommands = () => import("./commands/dead-letters.ts");
  letters
    .command("list [group]", { isDefault: true })
    .description("show one group's dead letters, or every group's")
    .action(async (group) => (await letterCommands()).listDeadLetters(await call(), group));
  letters
    .command("show <group> [ids...]")
    .description("print these dead letters, or all, each with its whole error and record")
    .action(async (group, ids) => (await letterCommands()).show(await call(), group, ids));
  letters
    .command("redrive <group> [ids...]")
    .description("have that group, and no other, handle these dead letters again, or all")
    .action(async (group, ids) => (await letterCommands()).redrive(await call(), group, ids));
  letters
    .command("discard <group> <ids...>")
    .description('give these dead letters up for good, or with "all" every one that waits now')
    .action(async (group, ids) => (await letterCommands()).discard(await call(), group, ids));

  program
    .command("erase")
    .description("remove documents that MongoDB has deleted from every dead letter, and from each copy's history")
    .requiredOption("--ns <collection>", "such as shop.customers")
    .option("--id <id>", "the document with this id, as the other commands print it")
    .option("--when <json>", "each document of which some change meets this condition")
    .option("--yes", "remove them; without this it only shows what it would remove")
    .action(async (options) => (await import("./commands/erase.ts")).erase(await call(), options));

  program
    .command("webhooks")
    .description("try a webhook")
    .command("test <name>")
    .description("send one signed request, and print the answer; exit with 1 unless it is a 2xx")
    .action(async (name) => (await import("./commands/webhooks.ts")).test(await call(), name));

  program
    .command("backfill <namespace>")
    .description("publish what a collection already holds")
    .option("--rate <n>", "at most this many documents a second", positive)
    .option("--restart", "give up this collection's backfill that is under way, and begin anew")
    .option("--cancel", "end this collection's backfill that is under way")
    .option("--relay <name>", "which relay, where several publish to the topic")
    .action(async (ns, options) => (await import("./commands/backfill.ts")).backfill(await call(), ns, options));

  return program;
}
