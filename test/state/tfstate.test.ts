import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { formatProviderRef } from "../../src/addresses/provider.ts";
import { LANGUAGE_VERSION } from "../../src/addresses/release.ts";
import { Failure } from "../../src/diagnostics/diagnostic.ts";
import { editsBetween } from "../../src/state/edits.ts";
import { formatState, parseState } from "../../src/state/tfstate.ts";

const fixture = (engine) => readFileSync(new URL(`fixtures/${engine}.json`, import.meta.url), "utf8");
const restamped = (text) => text.replace(/("terraform_version": ?")[^"]*/, `$1${LANGUAGE_VERSION}`);
const terraform = fixture("terraform");

describe("a real engine's state", () => {
  test("Terraform's is written back byte for byte", () => {
    expect(formatState(parseState(terraform, "state"))).toBe(restamped(terraform));
  });

  test("OpenTofu's is written back with the same content, and its own registry's name", () => {
    const written = formatState(parseState(fixture("tofu"), "state"));
    expect(JSON.parse(written).resources).toMatchObject(JSON.parse(fixture("tofu")).resources);
    expect(written).toContain("9007199254740993");
    expect(editsBetween(parseState(fixture("tofu"), "state"), parseState(written, "state"))).toEqual([]);
  });

  test.each(["terraform", "tofu"])("%s's objects are understood", (engine) => {
    const { instances, outputs, checks } = parseState(fixture(engine), "state");
    expect(instances.size).toBe(21);
    expect(instances.get("terraform_data.counted[1]").current.tainted).toBe(true);
    expect(instances.get("terraform_data.replaced").deposed.size).toBe(1);
    expect(instances.get("terraform_data.replaced").current.createBeforeDestroy).toBe(true);
    expect(instances.has('module.child["a \\"b\\" $${c}"].data.local_file.self')).toBe(true);
    expect(formatProviderRef(instances.get("random_password.secret").provider)).toMatch(/hashicorp\/random"\]\.other$/);
    expect(outputs.get("secret").sensitive).toBe(true);
    expect(checks.map(({ id }) => id).sort()).toEqual(["check.always_fails", "var.generation"]);
  });

  test("fields from a later release survive, at every level", () => {
    const state = JSON.parse(terraform);
    for (const part of [state, state.outputs.shapes, state.resources[0], state.resources[0].instances[0]]) {
      part.later = { kept: [1] };
    }
    const text = restamped(JSON.stringify(state));
    expect(JSON.parse(formatState(parseState(text, "state")))).toEqual(JSON.parse(text));
  });
});

describe("a file that is not a sound state", () => {
  const changed = (change) => {
    const state = JSON.parse(terraform);
    change(state);
    return JSON.stringify(state);
  };

  test.each([
    ["an older format", '{"version": 3, "modules": []}', /Unsupported state file format.*version 3/],
    ["a newer format", '{"version": 5}', /Unsupported state file format.*newer plumb/],
    ["an encrypted one", '{"encrypted_data": "x", "encryption_version": "v0"}', /encrypted by OpenTofu/],
    ["other JSON", "[1]", /Unreadable state file/],
    ["a resource twice", changed(({ resources }) => resources.push(resources[0])), /Unreadable state file/],
    ["a serial that is text", changed((state) => Object.assign(state, { serial: "1" })), /"serial" must be/],
  ])("%s is refused", (_, text, message) => {
    expect(() => parseState(text, "state")).toThrow(message);
  });

  test("no truncation passes for a state", () => {
    for (let length = 1; length < terraform.length - 2; length += 211) {
      expect(() => parseState(terraform.slice(0, length), "state")).toThrow(Failure);
    }
  });
});
