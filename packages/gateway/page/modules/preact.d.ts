// The gateway serves preact.js from the installed dependency.
export * from "preact";
