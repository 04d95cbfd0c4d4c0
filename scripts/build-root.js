// Builds the root package: every published workspace package in one dist/, with no pnpm or turbo,
// because npm runs this when it installs from a git URL.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.root.json"], { stdio: "inherit" });

const core = readdirSync("packages/core");
const siblingImport = /(from |import\()"@kova-feed\/([\w-]+)(?:\/(\w+))?"/g;
for (const name of readdirSync("dist", { recursive: true })) {
  if (!/\.(js|ts)$/.test(name)) continue;
  const file = join("dist", name);
  const linked = readFileSync(file, "utf8").replace(siblingImport, (_, keyword, sibling, entry = "index") => {
    const target = relative(
      dirname(file),
      `dist/packages/${core.includes(sibling) ? "core/" : ""}${sibling}/src/${entry}.js`,
    );
    return `${keyword}"./${target.replaceAll(sep, "/")}"`;
  });
  writeFileSync(file, linked);
}
for (const assets of ["packages/gateway/page", "packages/protocol/schema"]) {
  cpSync(assets, join("dist", assets), { recursive: true });
}
chmodSync("dist/apps/cli/src/main.js", 0o755);
