import { hash } from "node:crypto";

export function digestOf(data: string | Uint8Array): string {
  return hash("sha256", data, "hex");
}
