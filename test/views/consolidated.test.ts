import { expect, test } from "vitest";
import { warning } from "../../src/base/diagnostic.ts";
import { printConsolidated } from "../../src/views/diagnostics.ts";
import { plainStyle } from "../../src/views/style.ts";

const warningAt = (name, start) =>
  warning("deprecated-value-used", "It is old.", { file: { name, text: "a = 1\nb = 2\n" }, start, end: start + 1 });

test("of warnings that are alike, the first of the root module is shown, whichever came first", () => {
  const all = [warningAt("a/main.tf", 0), warningAt("main.tf", 6), warningAt("main.tf", 0)];
  const text = printConsolidated(all, plainStyle);
  expect(text).toMatch(/on main\.tf line 1.*and 2 more similar warnings/s);
  expect(printConsolidated(all.toReversed(), plainStyle)).toBe(text);
});
