import { problemOf } from "./problem.ts";

/** One line of `doctor`. */
export interface Finding {
  check: string;
  level: "ok" | "warn" | "fail";
  detail: string;
  code?: string;
  fix?: string | undefined;
}

/** What a check that does not fail has found. */
export type Verdict = string | { warning: string; fix?: string };

/** Runs one check. It fails by throwing. */
export async function finding(check: string, run: () => Promise<Verdict>): Promise<Finding> {
  try {
    const result = await run();
    return typeof result === "string"
      ? { check, level: "ok", detail: result }
      : { check, level: "warn", detail: result.warning, fix: result.fix };
  } catch (error) {
    const { code, reason, fix } = problemOf(error);
    return { check, level: "fail", detail: reason, code, fix };
  }
}
