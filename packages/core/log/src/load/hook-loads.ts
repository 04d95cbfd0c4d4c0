// A hook has no checkpoint, so its loads have a register of their own, from which the next primary goes on.

import type { Register } from "@kova-feed/lease";
import { readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { updateRegister } from "../update-register.ts";
import { type Load, LoadSchema } from "./stored.ts";

const HookLoadsSchema = Type.Object({
  v: Version,
  /** A random text of the hook that claimed them last. No other may save. */
  holder: Type.String(),
  loads: Type.Array(LoadSchema),
});

const WHAT = "the hooks' list of loads";

export async function readHookLoads(register: Register): Promise<Load[]> {
  return storedIn((await register.read()).value)?.loads ?? [];
}

/** Resolves to the loads that `holder` must go on with. */
export async function claimHookLoads(register: Register, holder: string): Promise<Load[]> {
  let loads: Load[] = [];
  await updateRegister(register, WHAT, ({ value }) => {
    loads = storedIn(value)?.loads ?? [];
    return { v: 1, holder, loads };
  });
  return loads;
}

/** False if another has claimed them since. */
export async function saveHookLoads(register: Register, holder: string, loads: Load[]): Promise<boolean> {
  let isHolder = false;
  await updateRegister(register, WHAT, ({ value }) => {
    isHolder = (storedIn(value)?.holder ?? holder) === holder;
    return isHolder ? { v: 1, holder, loads } : undefined;
  });
  return isHolder;
}

function storedIn(value: unknown): Static<typeof HookLoadsSchema> | undefined {
  return value === undefined ? undefined : readStored(HookLoadsSchema, value, "hooks' list of loads");
}
