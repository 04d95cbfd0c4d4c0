// Changesets versions the workspace packages together but leaves the root, and the command's --version, alone.
import { readFileSync, writeFileSync } from "node:fs";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const { version } = read("packages/protocol/package.json");
writeFileSync("package.json", `${JSON.stringify({ ...read("package.json"), version }, null, 2)}\n`);
const command = "apps/cli/src/version.ts";
writeFileSync(command, readFileSync(command, "utf8").replace(/"[^"]+"/, JSON.stringify(version)));
