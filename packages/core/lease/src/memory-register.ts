import type { Register } from "./register.ts";

/** For work that no other process shares, and that leaves nothing behind. */
export function memoryRegister(): Register {
  let [version, text] = [0, undefined as string | undefined];
  return {
    read: async () => ({ version: String(version), value: text && JSON.parse(text) }),
    async write(expected, value) {
      if (expected !== String(version)) return undefined;
      text = JSON.stringify(value);
      return String(++version);
    },
  };
}
