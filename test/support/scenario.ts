import { test } from "vitest";
import { scratch } from "./scratch.ts";
import { World } from "./world.ts";

/** A test that is named for a promise, and goes through the public API to a fake provider. */
export function scenario(promise, play) {
  test(promise, async () => {
    const world = new World(scratch());
    try {
      await play(world);
    } finally {
      await world.workspace.close();
    }
  });
}

/** A `fake_thing` that is called what its block is. */
export const thing = (name, ...lines) =>
  `resource "fake_thing" "${name}" {\n  name = "${name}"\n${lines.join("\n")}\n}\n`;

/** The same with `count`, whose instances are called `name0`, `name1` and so on. */
export const things = (name, count, ...lines) =>
  `resource "fake_thing" "${name}" {\n  count = ${count}\n  name = "${name}\${count.index}"\n${lines.join("\n")}\n}\n`;

export const CREATE_FIRST = "lifecycle { create_before_destroy = true }";

export const summaries = (diagnostics) => diagnostics.map(({ summary }) => summary);

export const variables = (values) => ({ variables: Object.entries(values).map(([name, text]) => ({ name, text })) });
