import { once } from "node:events";
import { MongoClient } from "mongodb";
import { job, measureUntilStopped, nowMs } from "./meter.ts";

const images = { fullDocument: "whenAvailable", fullDocumentBeforeChange: "whenAvailable" };
const stream = new MongoClient(job.config.relay?.uri ?? "").watch([], images);
const latenciesMs: number[] = [];
stream.on("change", (event) => {
  const written = "fullDocument" in event ? event.fullDocument : undefined;
  if (written?.writtenMs) latenciesMs.push(nowMs() - written.writtenMs);
  if (written?.last) console.error("seen the last");
});
await once(stream, "resumeTokenChanged");
measureUntilStopped(() => latenciesMs.length, { latenciesMs });
