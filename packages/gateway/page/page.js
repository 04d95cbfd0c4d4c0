import { followChanges } from "./changes.js";
import { handleSessions } from "./session.js";
import { followStatus, refreshStatus } from "./status.js";

handleSessions(refreshStatus);
await Promise.all([followStatus(), followChanges()]);
