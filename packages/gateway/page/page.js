import { followAddress } from "./changes/changes.js";
import { Frame } from "./frame.js";
import { followOtherTabs } from "./session.js";
import { followStatus } from "./status/status.js";
import { mount } from "./view.js";

mount(Frame);
followOtherTabs();
followAddress();
await followStatus();
