import { startGateway } from "@kova-feed/gateway";
import { job } from "./meter.ts";

const gateway = await startGateway({ config: job.config });
process.on("SIGUSR2", () => {
  const { user, system } = process.cpuUsage();
  const usage = {
    cpuMs: (user + system) / 1000,
    residentMb: process.memoryUsage.rss() / 2 ** 20,
    peakMb: process.resourceUsage().maxRSS / 1024,
  };
  console.log(JSON.stringify(usage));
});
console.error("ready");
await gateway.done;
