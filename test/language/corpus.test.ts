import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { outcome } from "./console.ts";

// Each line holds what Terraform's console gave for an expression in ./fixture, and OpenTofu's answer where it differs.
const cases = readFileSync(new URL("expressions.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

// Names are resolved by a stand-in here, and the references are not consistent about whom a function blames.
const family = (summary) =>
  summary.replace(/^Reference to .*/, "Reference").replace("Invalid function argument", "Error in function call");

const answer = ({ prints, error }) => prints ?? `Error: ${family(error)}`;

describe("the console answers as the references do", () => {
  test.each([...new Set(cases.map(({ topic }) => topic))])("%s", (topic) => {
    for (const recorded of cases.filter((other) => other.topic === topic)) {
      const accepted = [recorded, recorded.tofu ?? recorded].map(answer);
      expect.soft(answer(outcome(recorded.expr)), recorded.expr).toBeOneOf(accepted);
    }
  });
});
