import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A directory for what several test files need and only one should make. It lasts for one run. */
export default function provideSharedDirectory(project) {
  const directory = mkdtempSync(join(tmpdir(), "kova-feed-shared-"));
  const remove = () => rmSync(directory, { recursive: true, force: true });
  project.provide("sharedDirectory", directory);
  project.onTestsRerun(remove);
  return remove;
}
