import { startGateway } from "@kova-feed/gateway";
import { job } from "./meter.ts";

const gateway = await startGateway({ config: job.config });
console.error("ready");
await gateway.done;
