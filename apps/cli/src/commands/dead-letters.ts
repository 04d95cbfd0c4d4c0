import { GroupAdmin, type ListedDeadLetter } from "@kova-feed/admin";
import { keyOf } from "@kova-feed/delivery";
import { oneLine } from "@kova-feed/log";
import { isRecord } from "@kova-feed/protocol";
import { parseJson, printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { print } from "../output.ts";
import { administer } from "./groups.ts";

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

function asText({
  group,
  id,
  error,
  attempts,
  failedAt,
  redriving,
  payload,
  encoding,
}: ListedDeadLetter & { group: string }): string {
  const [record, ...others] = [encoding === "json" && parseJson(payload)].flat();
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  const what = isRecord(record) ? `${record.op} ${record.ns} ${keyOf(record.id).slice(0, 80)}${more}` : "(no record)";
  const state = `${attempts} attempt(s)${redriving ? ", being redriven" : ""}`;
  return [group, id, failedAt, what, state, error.slice(0, 200)].join("  ").trimEnd();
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

export function redrive(call: Call, group: string, ids: string[]): Promise<void> {
  const done = `handles ${chosenBy(ids) ? "those" : "its"} dead letters again, before newer changes`;
  return administer(call, group, (admin) => admin.redrive(chosenBy(ids)), done);
}

export function discard(call: Call, group: string, ids: string[]): Promise<void> {
  const done = `has given ${chosenBy(ids) ? "those" : "its"} dead letters up`;
  return administer(call, group, (admin) => admin.discard(chosenBy(ids)), done);
}
