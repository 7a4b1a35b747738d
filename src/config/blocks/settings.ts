import { parseConstraints, satisfies } from "../../addresses/version.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { placeOf } from "../../diagnostics/source.ts";
import { readAttributes, readBody, readPartOfBody } from "../../syntax/body.ts";
import type { Body, BodyContent, SyntaxBlock } from "../../syntax/tree.ts";
import type { Module, RequiredProvider } from "../module.ts";
import { blocksOf, listOf, unlabelled, unsupported } from "./arguments.ts";
import { readRequiredProvider, versionRequirementOf } from "./provider.ts";

export type Settings = Pick<Module, "backend" | "providerMeta" | "requiredProviders">;

const SHAPE = {
  attributes: ["required_version", "experiments", "language"],
  blocks: new Map([
    ...unlabelled("required_providers", "cloud", "encryption"),
    ["backend", ["type"]],
    ["state_store", ["type"]],
    ["provider_meta", ["provider"]],
  ]),
};

const REFUSED: Readonly<Record<string, readonly [string, string]>> = {
  cloud: ["cloud blocks", "Move the state to a backend that plumb has."],
  state_store: ["state_store blocks", "Move the state to a backend that plumb has."],
  encryption: ["state encryption", "Decrypt the state with OpenTofu first."],
};

/** Runs before anything else is read, since a module for a newer release may hold blocks that mean nothing yet. */
export function requireVersion(blocks: readonly SyntaxBlock[], overrides: readonly SyntaxBlock[], level: string): void {
  const demands = (from: readonly SyntaxBlock[]) =>
    from.flatMap(
      ({ body }) => readPartOfBody(body, { attributes: ["required_version"] }).attributes.get("required_version") ?? [],
    );
  const overriding = demands(overrides).slice(-1);
  for (const attribute of overriding.length > 0 ? overriding : demands(blocks)) {
    const { constraint, at } = versionRequirementOf(attribute);
    if (satisfies(level, parseConstraints(constraint))) continue;
    throw failure(
      "Unsupported Terraform Core version",
      `This module requires "${constraint}", and plumb checks that against language level ${level}. ` +
        "Widen the constraint or, if your team pins another release, set PLUMB_LANGUAGE_VERSION to that release.",
      at,
    );
  }
}

function contentOf({ body }: SyntaxBlock): BodyContent {
  const content = readBody(body, SHAPE);
  for (const block of content.blocks) {
    const refusal = REFUSED[block.type];
    if (refusal) throw unsupported(...refusal, block.header);
  }
  const [experiment] = listOf(content.attributes.get("experiments"));
  if (experiment) throw unsupported("language experiments", "Remove the experiments argument.", experiment.range);
  return content;
}

function requireOne(blocks: readonly SyntaxBlock[], what: string): void {
  const [first, second] = blocks;
  if (!first || !second) return;
  throw failure(
    `Duplicate ${what} configuration`,
    `A module has only one, at ${placeOf(first.header)}.`,
    second.header,
  );
}

export function readSettings(blocks: readonly SyntaxBlock[], overrides: readonly SyntaxBlock[]): Settings {
  const primary = blocks.map(contentOf);
  const all = [...primary, ...overrides.map(contentOf)];
  const nested = (from: readonly BodyContent[], type: string): SyntaxBlock[] =>
    from.flatMap((content) => blocksOf(content, type));
  requireOne(nested(primary, "backend"), "backend");
  requireOne(nested(primary, "required_providers"), "required providers");

  const requiredProviders = new Map<string, RequiredProvider>();
  for (const { body } of nested(all, "required_providers")) {
    for (const [name, entry] of readAttributes(body)) requiredProviders.set(name, readRequiredProvider(entry));
  }
  const backend = nested(all, "backend").at(-1);
  return {
    backend: backend && { type: backend.labels[0] ?? "", body: backend.body, at: backend.header },
    providerMeta: new Map<string, Body>(
      nested(all, "provider_meta").map(({ labels, body }) => [labels[0] ?? "", body]),
    ),
    requiredProviders,
  };
}
