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

  const relay = program
    .command("relay")
    .description("publish a MongoDB replica set's writes")
    .action(async () => (await import("./commands/relay.ts")).relay(await call()));
  relay
    .command("retire <name>")
    .description("delete a stopped relay's checkpoint; what it had yet to publish is never published")
    .action(async (name) => (await import("./commands/retire.ts")).retire(await call(), name));
  relay
    .command("continue <old-topic>")
    .description("have another topic's stopped relays go on in this config's topic, as for more partitions")
    .action(async (topic) => (await import("./commands/continue.ts")).continueFrom(await call(), topic));

  program
    .command("tail")
    .description("print records and notices, without joining a group")
    .option("--from <place>", "start, now, or a time such as 2026-01-31T09:00:00Z", "now")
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
    .action(async (name, options) => (await import("./commands/verify.ts")).verify(await call(), name, options));

  program
    .command("status")
    .description("show where relays and groups stand; exit with 1 if any is unhealthy")
    .action(async () => (await import("./commands/status.ts")).status(await call()));

  program
    .command("doctor")
    .description("check the config, Iggy, MongoDB and each copy's target, and print the fix for each failure")
    .action(async () => (await import("./commands/doctor.ts")).doctor(await call()));

  const groups = program.command("groups").description("list, seek or delete groups");
  const groupCommands = () => import("./commands/groups.ts");
  groups
    .command("list", { isDefault: true })
    .description("show each group's members, lag and trouble")
    .action(async () => (await groupCommands()).listGroups(await call()));
  groups
    .command("seek <group> <place>")
    .description("move a group to start, now or a time; its members may keep running")
    .action(async (group, place) => (await groupCommands()).seekGroup(await call(), group, place));
  groups
    .command("delete <group>")
    .description("delete a stopped group, with its dead letters")
    .action(async (group) => (await groupCommands()).deleteGroup(await call(), group));

  const letters = program.command("dead-letters").description("list or redrive dead letters");
  const letterCommands = () => import("./commands/dead-letters.ts");
  letters
    .command("list [group]", { isDefault: true })
    .description("show one group's dead letters, or every group's")
    .action(async (group) => (await letterCommands()).listDeadLetters(await call(), group));
  letters
    .command("redrive <group>")
    .description("have that group, and no other, handle its dead letters again")
    .action(async (group) => (await letterCommands()).redrive(await call(), group));

  program
    .command("backfill <namespace>")
    .description("have the active relay publish what a collection already holds")
    .option("--rate <n>", "at most this many documents a second", positive)
    .option("--restart", "give up the backfill that is under way, and begin anew")
    .option("--relay <name>", "which relay, where several publish to the topic")
    .action(async (ns, options) => (await import("./commands/backfill.ts")).backfill(await call(), ns, options));

  return program;
}
