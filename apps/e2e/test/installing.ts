// Installs the package as its users do, outside the checkout.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "@kova-feed/testkit/docs";
import { expect, inject, vi } from "vitest";

export const PUBLISHED = [
  ...["packages", "packages/core"]
    .flatMap((parent) => readdirSync(join(ROOT, parent)).map((name) => `${parent}/${name}`))
    .filter((directory) => !/(core|testkit)$/.test(directory)),
  "apps/cli",
];
export const manifest = (directory) => JSON.parse(readFileSync(join(ROOT, directory, "package.json"), "utf8"));

export const tool = (name) =>
  [ROOT, join(ROOT, "apps/e2e")].map((base) => join(base, "node_modules/.bin", name)).find(existsSync);

export async function run(cwd, program, ...args) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(lifecycle|package|config_local)/.test(name)),
  );
  const ended = await promisify(execFile)(program, args, { cwd, env }).catch((error) =>
    expect.unreachable(`${error.message}\n${error.stdout}`),
  );
  return ended.stdout;
}

const LIST_FILES = ["ls-files", "--cached", "--others", "--exclude-standard"];

function copyWorkingTree(to, listing) {
  for (const file of listing.split("\n").filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(to, file));
}

/** A git URL for the working tree as it stands, committed or not. */
export async function workingTreeUrl(outside) {
  const repository = join(outside, "repository");
  copyWorkingTree(repository, await run(ROOT, "git", ...LIST_FILES));
  await run(
    repository,
    "sh",
    "-c",
    "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm copy",
  );
  return `git+file://${repository}`;
}

/** A tarball of the working tree. The first test file to ask packs it, and the others wait for that. */
export async function packed() {
  const directory = join(inject("sharedDirectory"), "tarball");
  const outcome = join(directory, "outcome.json");
  const isFirst = mkdirSync(directory, { recursive: true }) !== undefined;
  if (isFirst) {
    const ended = await packInto(directory).catch(({ message }) => ({ failure: message }));
    writeFileSync(outcome, JSON.stringify(ended));
  }
  const read = () => JSON.parse(readFileSync(outcome, "utf8"));
  const { tarball, failure } = await vi.waitFor(read, { timeout: 600_000, interval: 200 });
  return tarball ?? expect.unreachable(failure);
}

/** It packs a copy, so that the checkout's own build stays as it is. */
async function packInto(outside) {
  const copy = join(outside, "copy");
  copyWorkingTree(copy, await run(ROOT, "git", ...LIST_FILES));
  for (const file of (await run(ROOT, "git", "ls-files", "*package.json")).trim().split("\n")) {
    const modules = join(dirname(file), "node_modules");
    if (existsSync(join(ROOT, modules))) symlinkSync(join(ROOT, modules), join(copy, modules));
  }
  const tarball = (await run(copy, "npm", "pack", "--silent", "--pack-destination", outside)).trim().split("\n").at(-1);
  rmSync(copy, { recursive: true });
  return { tarball: join(outside, tarball) };
}

export async function install(project, source, engines = "--engine-strict") {
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  await run(project, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", engines, source);
}

export async function typeCheck(project, sources, more = []) {
  const files = sources.map((source, index) => {
    writeFileSync(join(project, `block-${index}.ts`), `${source}\nexport {};`);
    return `block-${index}.ts`;
  });
  const compilerOptions = {
    strict: true,
    noEmit: true,
    allowJs: true,
    checkJs: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "esnext",
    types: ["node"],
    typeRoots: [join(ROOT, "node_modules/@types")],
    paths: { "@kova-feed/*": ["./node_modules/kova-feed/dist/esm/*.d.ts"] },
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [...files, ...more] }));
  await run(project, tool("tsc"));
}

/** The project has every export, with types, and the command. */
export async function expectWholePackage(project) {
  const { exports, version } = manifest(".");
  const entries = Object.keys(exports)
    .filter((entry) => !/\*|json$/.test(entry))
    .map((entry) => `kova-feed${entry.slice(1)}`);
  const script = `for (const entry of ${JSON.stringify(entries)}) console.log(entry + ":", ...Object.keys(await import(entry)))`;
  const listed = await run(project, process.execPath, "--input-type=module", "-e", script);
  await expect(listed).toMatchFileSnapshot("fixtures/exports.txt");
  await typeCheck(
    project,
    entries.map((entry) => `export * from "${entry}";`),
  );
  expect(await run(project, "node_modules/.bin/kova-feed", "--version")).toBe(`${version}\n`);
}
