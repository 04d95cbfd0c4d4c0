// Node 20 has these symbols only in its main realm, so Jest's sandbox lacks them. These are Node's own values for them.
const symbols = Symbol as { dispose?: symbol; asyncDispose?: symbol };
symbols.dispose ??= Symbol.for("nodejs.dispose");
symbols.asyncDispose ??= Symbol.for("nodejs.asyncDispose");
