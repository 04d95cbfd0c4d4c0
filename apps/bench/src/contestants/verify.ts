// With no copy running, so that this process does all of the work.

import { verifyCopy } from "@kova-feed/postgres";
import { finish, job, startMeter } from "./meter.ts";

const read = startMeter();
const { right, tables } = await verifyCopy({ config: job.config });
finish(read(right ? Number(tables[0]?.rows) : 0));
