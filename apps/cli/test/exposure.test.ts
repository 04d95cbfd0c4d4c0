import { expect, test } from "vitest";
import { checkExposure } from "../src/doctor/config.ts";

test.each([
  ["http://127.0.0.1:3000", "iggy", undefined],
  ["[::1]:8090", "iggy", undefined],
  ["https://iggy.example", "own", undefined],
  ["https://iggy.example", "iggy", expect.stringContaining("sample login")],
  ["http://iggy.example:3000", "own", expect.stringContaining("unencrypted")],
])("doctor on %s with the password %s", (address, password, warning) => {
  expect(checkExposure({ address, username: "iggy", password }).warning).toEqual(warning);
});
