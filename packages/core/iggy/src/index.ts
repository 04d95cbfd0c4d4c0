export { openStore, parseAddress } from "./connect.ts";
