import { GroupAdmin, type GroupReport, groupReports } from "@kova-feed/group";
import { parseFrom } from "@kova-feed/log";
import { printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { duration, print, printJson, table } from "../output.ts";
import { progressText } from "../progress.ts";

function loadText({ load, progress }: Pick<GroupReport, "load" | "progress">): string {
  if (progress) return `, ${progressText(progress)}`;
  if (!load) return "";
  if (load.state === "waiting") return ", waiting for its first load";
  if (!load.ns) return ", reading its first load";
  return `, ${progressText({ doing: `loading ${load.ns}`, done: load.published ?? 0, total: load.estimated ?? 0 })}`;
}

function verifyText({ lastVerify }: Pick<GroupReport, "lastVerify">): string {
  if (!lastVerify) return "-";
  const { at, result, rows } = lastVerify;
  const agoSeconds = Math.max(0, Math.round((Date.now() - Date.parse(at)) / 1000));
  return `${result}${rows > 0 ? ` (${rows} row(s))` : ""}, ${duration(agoSeconds)} ago`;
}

export function groupTable(groups: readonly GroupReport[]): string[] {
  const hasVerified = groups.some(({ lastVerify }) => lastVerify);
  return table(
    ["GROUP", "STATE", "LAG", "BEHIND BY", "MEMBERS", "DEAD LETTERS", ...(hasVerified ? ["LAST VERIFY"] : [])],
    groups.map(({ name, state, lagRecords, lagSeconds, members, deadLetters, problem, warnings, ...rest }) => ({
      cells: [
        name,
        state + loadText(rest),
        lagRecords,
        duration(lagSeconds),
        members.join(" ") || "-",
        deadLetters,
        ...(hasVerified ? [verifyText(rest)] : []),
      ],
      problem,
      warnings,
    })),
  );
}

export async function listGroups(call: Call): Promise<void> {
  const groups = await withStore(call, groupReports);
  await (call.json ? printJson(groups) : print(...(groups.length > 0 ? groupTable(groups) : ["There are no groups."])));
}

/** Changes one group, and then says what was done. */
async function administer(
  call: Call,
  group: string,
  change: (admin: GroupAdmin) => Promise<void>,
  done: string,
): Promise<void> {
  await withStore(call, async (store) => change(await GroupAdmin.open(store, group, call.logger)));
  await (call.json
    ? printJson({ group, done: true })
    : print(printable(`The group ${JSON.stringify(group)} ${done}.`)));
}

export function seekGroup(call: Call, group: string, place: string): Promise<void> {
  if (place === "snapshot") return administer(call, group, (admin) => admin.seek(place), "loads its collections again");
  const from = parseFrom(place);
  return administer(call, group, (admin) => admin.seek(from), `goes on from ${place}`);
}

export function pauseGroup(call: Call, group: string): Promise<void> {
  return administer(call, group, (admin) => admin.pause(), "is paused");
}

export function resumeGroup(call: Call, group: string): Promise<void> {
  return administer(call, group, (admin) => admin.resume(), "goes on");
}

export function deleteGroup(call: Call, group: string): Promise<void> {
  return administer(call, group, (admin) => admin.delete(), "is deleted");
}
