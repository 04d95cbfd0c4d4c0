export type { TestFeed, TestFeedOptions } from "./test-feed.ts";
export { startTestFeed } from "./test-feed.ts";
