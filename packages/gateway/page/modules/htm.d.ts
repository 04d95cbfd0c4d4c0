// The gateway serves htm.js from the installed dependency.
export { default } from "htm";
