import { failure } from "../base/diagnostic.ts";
import { getOrCreate } from "../base/maps.ts";
import { didYouMean } from "../base/suggestion.ts";
import { localName, type Mode } from "../language/addresses/address.ts";
import type { Traversal } from "../language/syntax/tree.ts";
import { isQueryFile } from "./sources.ts";

/** What the start of a traversal names. `steps` is how many steps that takes. */
export type Reference = { readonly steps: number } & (
  | { readonly kind: "var" | "local" | "module" | "count" | "each" | "path" | "terraform"; readonly name: string }
  /** `name` is the resource's `localName`. */
  | { readonly kind: "resource"; readonly name: string; readonly mode: Mode }
  | { readonly kind: "self" }
);

const FIXED_NAMES = {
  count: ["index"],
  each: ["key", "value"],
  path: ["module", "root", "cwd"],
  terraform: ["workspace", "applying"],
} as const;

function nameAt({ root, steps, range }: Traversal, index: number, example: string): string {
  const step = steps[index];
  if (step?.kind === "attribute") return step.name;
  throw failure(
    "invalid-reference",
    `"${root}" cannot stand alone here. A reference looks like ${example}; text needs double quotes.`,
    range,
  );
}

function withMode(traversal: Traversal, mode: Mode): Reference {
  const example = `${traversal.root}.TYPE.NAME`;
  const name = localName({ mode, type: nameAt(traversal, 0, example), name: nameAt(traversal, 1, example) });
  return { kind: "resource", mode, name, steps: 2 };
}

function parse(traversal: Traversal): Reference {
  const { root, range } = traversal;
  // Anywhere else the word could be a resource type.
  if (root === "list" && isQueryFile(range.file.name)) return withMode(traversal, root);
  switch (root) {
    case "self":
      return { kind: "self", steps: 0 };
    case "var":
    case "local":
    case "module":
      return { kind: root, name: nameAt(traversal, 0, `${root}.NAME`), steps: 1 };
    case "count":
    case "each":
    case "path":
    case "terraform":
    case "tofu": {
      const kind = root === "tofu" ? "terraform" : root;
      const names: readonly string[] = FIXED_NAMES[kind];
      const name = nameAt(traversal, 0, `${root}.${names[0]}`);
      if (names.includes(name)) return { kind, name, steps: 1 };
      const detail = `"${root}" has only these attributes: ${names.join(", ")}.${didYouMean(name, names)}`;
      throw failure({ code: "invalid-attribute", summary: `Invalid "${root}" attribute` }, detail, range);
    }
    case "data":
    case "ephemeral":
    case "resource":
      return withMode(traversal, root === "resource" ? "managed" : root);
    case "action":
      throw failure(
        "invalid-reference",
        "An action has no value. Only the actions of an action_trigger can name it.",
        range,
      );
    case "template":
    case "lazy":
    case "arg":
      throw failure("reserved-symbol-name", `For a resource of this type, write resource.${root}.NAME.`, range);
    default: {
      const name = `${root}.${nameAt(traversal, 0, "var.NAME, local.NAME or TYPE.NAME")}`;
      return { kind: "resource", mode: "managed", name, steps: 1 };
    }
  }
}

// A traversal is evaluated once for each instance of its block.
const parsed = new WeakMap<Traversal, Reference>();

export function referenceOf(traversal: Traversal): Reference {
  return getOrCreate(parsed, traversal, () => parse(traversal));
}

/** The output that `module.m.out` or `module.m["key"].out` names. Any other form means the whole call. */
export function outputNamed({ steps }: Traversal, repeated: boolean): string | undefined {
  const [, second, third] = steps;
  if (!repeated) return second?.kind === "attribute" ? second.name : undefined;
  return second && second.kind !== "attribute" && third?.kind === "attribute" ? third.name : undefined;
}
