import { rmSync } from "node:fs";
import { scratchDirectory } from "@kova-feed/testkit";

/** A directory for what several test files need and only one should make. It lasts for one run. */
export default function provideSharedDirectory(project) {
  const directory = scratchDirectory();
  project.provide("sharedDirectory", directory.path);
  project.onTestsRerun(() => rmSync(directory.path, { recursive: true, force: true }));
  return () => directory[Symbol.dispose]();
}
