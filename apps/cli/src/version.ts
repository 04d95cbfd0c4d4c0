// Written by scripts/sync-root-version.js.
export const version = "0.3.0";
