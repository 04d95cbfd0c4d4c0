export type { AccessOptions, AccessScope } from "./sign.ts";
export { signAccess } from "./sign.ts";
