import { createInterface } from "node:readline/promises";
import { keyOf } from "@kova-feed/delivery";
import { GroupAdmin, groupReport, type ListedDeadLetter } from "@kova-feed/group";
import { oneLine } from "@kova-feed/log";
import { FeedError, isRecord } from "@kova-feed/protocol";
import { parseJson, printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { print, printJson } from "../output.ts";

const SHOWN_ERROR_LENGTH = 200;

export function listDeadLetters(call: Call, only: string | undefined): Promise<void> {
  return withStore(call, async (store) => {
    let count = 0;
    for (const group of only === undefined ? await store.list("group") : [only]) {
      for await (const letter of (await GroupAdmin.open(store, group, call.logger)).deadLetters()) {
        await print(printable((call.json ? asJson : asText)(letter)));
        count++;
      }
    }
    if (count === 0 && !call.json) await print("There are no dead letters.");
  });
}

function asJson({ payload, encoding, ...facts }: ListedDeadLetter): string {
  if (encoding === "base64") return JSON.stringify({ ...facts, base64: payload });
  return `${JSON.stringify(facts).slice(0, -1)},"${payload.startsWith("[") ? "records" : "record"}":${oneLine(payload)}}`;
}

function asText(letter: ListedDeadLetter & { group: string }): string {
  const { group, id, error, attempts, redrives, failedAt, redriving, payload, encoding } = letter;
  const [record, ...others] = [encoding === "json" && parseJson(payload)].flat();
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  const what = isRecord(record) ? `${record.op} ${record.ns} ${keyOf(record.id).slice(0, 80)}${more}` : "(no record)";
  const again = redrives ? `, failed again in ${redrives} redrive(s)` : "";
  const state = `${attempts} attempt(s)${again}${redriving ? ", being redriven" : ""}`;
  const cause = error.length > SHOWN_ERROR_LENGTH ? `${error.slice(0, SHOWN_ERROR_LENGTH)}…` : error;
  return [group, id, failedAt, what, state, cause.replaceAll("\n", " ")].join("  ").trimEnd();
}

/** No id at all also means every one. */
const chosenBy = (ids: string[]) => (ids.length === 0 || String(ids) === "all" ? undefined : ids);

export function show(call: Call, group: string, ids: string[]): Promise<void> {
  return withStore(call, async (store) => {
    for await (const letter of (await GroupAdmin.open(store, group, call.logger)).deadLetters(chosenBy(ids))) {
      const { error, stack = "", payload } = letter;
      const details = [...`${error}\n${stack}`.trimEnd().split("\n"), oneLine(payload), ""];
      await print(...(call.json ? [asJson(letter)] : [asText({ ...letter, error: "" }), ...details]).map(printable));
    }
  });
}

export function redrive(call: Call, group: string, given: string[]): Promise<void> {
  return withStore(call, async (store) => {
    const admin = await GroupAdmin.open(store, group, call.logger);
    const named = chosenBy(given);
    const ids = named ?? (await admin.deadLetterIds());
    await admin.redrive(ids, { skipMissing: !named });
    const isPaused = (await groupReport(store, group)).state === "paused";
    const when = isPaused ? "once you run `kova-feed groups resume`" : "before newer changes";
    await report(call, { group, ids }, (letters) => `handles ${letters} again, ${when}`);
  });
}

export function discard(call: Call, group: string, given: string[]): Promise<void> {
  return withStore(call, async (store) => {
    const admin = await GroupAdmin.open(store, group, call.logger);
    const named = chosenBy(given);
    const ids = named ?? (await admin.deadLetterIds());
    // More may have arisen since the person last listed them.
    if (!named && ids.length > 0) await confirmDiscarding(group, ids.length);
    await admin.discard(ids, { skipMissing: !named });
    await report(call, { group, ids }, (letters) => `has given ${letters} up`);
  });
}

/** A script has nobody to ask. */
async function confirmDiscarding(group: string, count: number): Promise<void> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close it, which leaves the question open.
  const closed = new AbortController();
  terminal.once("close", () => closed.abort());
  const question = printable(`Give ${count} dead letter(s) of ${JSON.stringify(group)} up for good? [y/N] `);
  const answer = await terminal.question(question, { signal: closed.signal }).catch(() => "");
  terminal.close();
  if (/^y(es)?$/i.test(answer.trim())) return;
  throw new FeedError("REFUSED", "Nothing was discarded.", "Answer y, or give the ids of those to discard.");
}

function report(
  call: Call,
  chosen: { group: string; ids: string[] },
  done: (letters: string) => string,
): Promise<void> {
  const { group } = chosen;
  const count = new Set(chosen.ids).size;
  if (call.json) return printJson({ group, done: true, count });
  return print(printable(`The group ${JSON.stringify(group)} ${done(`${count} dead letter(s)`)}.`));
}
