import { createHash } from "node:crypto";

export function digestOf(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}
