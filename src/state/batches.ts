// Reads the resources of a large state a few at a time, so that what JSON makes of them dies young. The places to cut
// are guessed from how the engines lay the file out. A wrong guess leaves a piece that is not the JSON it should be.
import { randomUUID } from "node:crypto";
import { FormatError } from "../formats/format-error.ts";
import { Fields } from "./fields.ts";

const BATCH_LENGTH = 1 << 16;
const SHORTEST_TO_CUT = 4 * BATCH_LENGTH;

/** The text before the list and after it, and the comma between two resources. */
type Layout = { readonly name: string; readonly end: string; readonly between: RegExp; wrap(items: string): string };

const LAYOUTS: readonly Layout[] = [
  {
    name: '\n  "resources": ',
    end: '\n  ],\n  "check_results":',
    between: /,(?=\n {4}\{)(?<=\n {4}\},)/g,
    wrap: (items) => `{\n  "resources": [${items}\n  ]\n}`,
  },
  {
    name: ',"resources":',
    end: '],"check_results":',
    between: /,(?=\{"(?:module":"module\.|mode":"(?:managed|data)","type":))(?<=\]\},)/g,
    wrap: (items) => `{"resources":[${items}]}`,
  },
];

function* resourcesIn(items: string, { between, wrap }: Layout): Generator<Fields> {
  for (let from = 0; from <= items.length; ) {
    between.lastIndex = from + BATCH_LENGTH;
    const to = between.exec(items)?.index ?? items.length;
    const batch = Fields.parse(wrap(items.slice(from, to)));
    const resources = batch.objects("resources");
    if (resources.length === 0 || batch.rest()) throw new FormatError("the resources were cut in the wrong place");
    yield* resources;
    from = to + 1;
  }
}

/**
 * A state's resources, and its other members. Undefined if it is small, or has another layout. If this or the
 * resources throw, parse the text whole.
 */
export function inBatches(json: string): { fields: Fields; resources: Iterable<Fields> } | undefined {
  const layout = json.length < SHORTEST_TO_CUT ? undefined : LAYOUTS[json[1] === "\n" ? 0 : 1];
  if (!layout) return undefined;
  const [named, end] = [json.indexOf(`${layout.name}[`), json.lastIndexOf(layout.end)];
  if (named < 0 || end < named) return undefined;
  const [start, marker] = [named + layout.name.length, randomUUID()];
  const fields = Fields.parse(`${json.slice(0, start)}"${marker}"${json.slice(json.indexOf("]", end) + 1)}`);
  if (fields.take("resources") !== marker) return undefined;
  return { fields, resources: resourcesIn(json.slice(start + 1, end), layout) };
}
