import { expect, test } from "vitest";
import { formatState, parseState } from "../../src/state/tfstate.ts";

const resource = (name, attributes) => ({
  mode: "managed",
  type: "terraform_data",
  name,
  provider: 'provider["terraform.io/builtin/terraform"]',
  instances: [{ schema_version: 0, attributes, sensitive_attributes: [], identity_schema_version: 0 }],
});

/** Large enough to be read in batches. */
function stateWith(attributesOf, more = {}) {
  const names = Array.from({ length: 1500 }, (_, at) => `r${String(at).padStart(4, "0")}`);
  const resources = names.map((name) => resource(name, { id: name.repeat(20), ...attributesOf(name) }));
  return {
    version: 4,
    terraform_version: "1.16.1",
    serial: 1,
    lineage: "l",
    outputs: {},
    ...more,
    resources,
    check_results: null,
  };
}

const lookalike = { serial: 1, resources: [resource("a", {}), resource("b", {})], check_results: null };

test.each([
  ["plain objects", stateWith(() => ({}))],
  ["objects that hold a state", stateWith(() => ({ input: lookalike }))],
  ["an earlier member that holds a state", stateWith(() => ({}), { held: lookalike })],
])("a large state with %s opens whole, in either engine's layout", (_, state) => {
  for (const text of [JSON.stringify(state, null, 2), JSON.stringify(state)]) {
    expect(JSON.parse(formatState(parseState(text, "state")))).toEqual(state);
  }
});

test("a large state keeps a number that a double would change, and names the line of a flaw", () => {
  const text = JSON.stringify(
    stateWith((name) => ({ size: name === "r1400" ? 7777 : 1 })),
    null,
    2,
  );
  expect(formatState(parseState(text.replace("7777", "9007199254740993"), "state"))).toContain("9007199254740993");
  const line = text.slice(0, text.indexOf("7777")).split("\n").length;
  expect(() => parseState(text.replace("7777", "?"), "state")).toThrow(`on line ${line}`);
});
