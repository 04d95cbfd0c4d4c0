import { WorkProgressSchema } from "@kova-feed/lease";
import { messageOf, ProblemSchema } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";

const OwnReportSchema = Type.Object({
  /** It makes the group unhealthy. */
  problem: Type.Optional(ProblemSchema),
  warnings: Type.Optional(Type.Array(ProblemSchema)),
  progress: Type.Optional(WorkProgressSchema),
});
/** What a program adds to its group's line in `kova-feed status`. A copy adds how far its frozen tables are behind. */
export type OwnReport = Static<typeof OwnReportSchema> & { lagSeconds?: number };

const MAX_LENGTH = 8_192;

/** It is stored with each renewal, where a malformed one would make the lease unreadable. */
export function checkedReport(report: (() => OwnReport) | undefined): OwnReport {
  try {
    const { problem, warnings, progress } = report?.() ?? {};
    const own = { problem, warnings, progress };
    if (Value.Check(OwnReportSchema, own) && JSON.stringify(own).length <= MAX_LENGTH) return own;
    throw new Error(`it is malformed, or over ${MAX_LENGTH} characters`);
  } catch (error) {
    const reason = `The listener's report failed: ${messageOf(error).slice(0, 300)}`;
    return {
      problem: { code: "BAD_OPTION", reason, fix: "Have it return what docs/reference/listener.md describes." },
    };
  }
}
