import { failure, Problems } from "../../base/diagnostic.ts";
import type { Mode } from "../../language/addresses/address.ts";
import { localName } from "../../language/addresses/address.ts";
import { readBody, readPartOfBody } from "../../language/syntax/body.ts";
import { traversalsOf } from "../../language/syntax/references.ts";
import type { Body, BodyContent, BodyShape, SyntaxBlock } from "../../language/syntax/tree.ts";
import type { CheckBlock, Condition, LocalProvider, Resource } from "../module.ts";
import { referenceOf } from "../references.ts";
import {
  checkedProviderName,
  conditionsOf,
  dependsOnOf,
  labelOf,
  localProviderOf,
  onlyBlock,
  refuseReservedBlocks,
  repetitionOf,
  unlabelled,
  type Warn,
  withEscaped,
} from "./arguments.ts";
import { readLifecycle } from "./lifecycle.ts";
import { readProvisioners } from "./provisioner.ts";

const attributes = ["count", "for_each", "provider", "depends_on"];
const READ_ONLY_SHAPE: BodyShape = { attributes, blocks: new Map(unlabelled("lifecycle", "_")) };
const MANAGED_SHAPE: BodyShape = {
  attributes,
  blocks: new Map([...unlabelled("lifecycle", "_", "connection"), ["provisioner", ["type"]]]),
};

/** Overrides replace nested blocks whole, except `lifecycle` and `config`, which they change an argument at a time. */
export function mergedBodyOf(type: "lifecycle" | "config", body: Body, shape: BodyShape): Body {
  if (body.kind === "merged") {
    const [base, override] = [mergedBodyOf(type, body.base, shape), mergedBodyOf(type, body.override, shape)];
    return { kind: "merged", base, override, range: body.range };
  }
  const block = onlyBlock(readPartOfBody(body, shape), type);
  return block?.body ?? { kind: "native", attributes: [], blocks: [], range: body.range };
}

/** A condition is tested for one instance, when the others may not exist yet. */
function refuseOwnName(resource: Resource, type: string, conditions: readonly Condition[]): void {
  for (const traversal of conditions.flatMap(({ condition, message }) => [condition, message]).flatMap(traversalsOf)) {
    const reference = new Problems().attempt(() => referenceOf(traversal));
    if (reference?.kind !== "resource" || reference.name !== localName(resource)) continue;
    throw failure(
      { code: `invalid-reference-in-${type}`, summary: `Invalid reference in ${type}` },
      "A condition cannot name its own block. In a postcondition, write self.",
      traversal.range,
    );
  }
}

/** The provider that a block names, or else the one that its type implies. */
export function providerOf({ header }: SyntaxBlock, type: string, content: BodyContent, warn: Warn): LocalProvider {
  const provider = content.attributes.get("provider");
  if (provider) return localProviderOf(provider.expression, warn);
  checkedProviderName(impliedProviderName(type).toLowerCase(), header);
  return { name: impliedProviderName(type), alias: undefined, key: undefined, at: header };
}

export function readResource(block: SyntaxBlock, mode: Mode, warn: Warn): Resource {
  const type = labelOf(block, 0, mode === "data" ? "data source" : "resource type");
  const name = labelOf(block, 1, mode === "data" ? "data resource" : "resource");
  refuseReservedBlocks(block.body, block.type, ["locals"]);
  const shape = mode === "managed" ? MANAGED_SHAPE : READ_ONLY_SHAPE;
  const content = readPartOfBody(block.body, shape);
  const { lifecycle, enabled } = readLifecycle(mergedBodyOf("lifecycle", block.body, shape), mode, warn);
  const provider = providerOf(block, type, content, warn);
  const resource: Resource = {
    mode,
    type,
    name,
    at: block.header,
    body: withEscaped(content.rest, onlyBlock(content, "_")),
    repetition: repetitionOf(content, enabled),
    provider,
    dependsOn: dependsOnOf(content, warn),
    lifecycle,
    provisioners: readProvisioners(content, warn),
    connection: onlyBlock(content, "connection")?.body,
    check: undefined,
  };
  refuseOwnName(resource, "precondition", lifecycle.preconditions);
  refuseOwnName(resource, "postcondition", lifecycle.postconditions);
  return resource;
}

const LIST_SHAPE: BodyShape = {
  attributes: ["count", "for_each", "provider", "limit", "include_resource"],
  blocks: new Map(unlabelled("config")),
};

/** A `list` block is a resource with fewer meta-arguments, and with its provider's arguments in `config`. */
export function readList(block: SyntaxBlock, warn: Warn): Resource {
  if (readBody(block.body, LIST_SHAPE).attributes.has("provider")) return readResource(block, "list", warn);
  const detail = `A list block must name its provider, as in provider = ${impliedProviderName(block.labels[0] ?? "")}.`;
  throw failure("missing-provider-attribute", detail, block.header);
}

export const impliedProviderName = (type: string): string => type.split("_")[0] ?? type;

const CHECK_SHAPE: BodyShape = { blocks: new Map([...unlabelled("assert"), ["data", ["type", "name"]]]) };

export function readCheck(
  block: SyntaxBlock,
  warn: Warn,
): { readonly check: CheckBlock; readonly data: Resource | undefined } {
  const name = labelOf(block, 0, "check block");
  const content = readBody(block.body, CHECK_SHAPE);
  const assertions = conditionsOf(content, "assert");
  if (assertions.length === 0) {
    throw failure("zero-assert-blocks", "A check block needs at least one assert block.", block.header);
  }
  const nested = onlyBlock(content, "data");
  const lifecycle = nested && onlyBlock(readPartOfBody(nested.body, READ_ONLY_SHAPE), "lifecycle");
  if (lifecycle) {
    const detail = "A data source inside a check block has no lifecycle. Write its conditions as assert blocks.";
    throw failure("invalid-lifecycle-block", detail, lifecycle.header);
  }
  const data = nested && { ...readResource(nested, "data", warn), check: name };
  if (data?.repetition) {
    throw failure(
      { code: "invalid-attribute", summary: `Invalid "${data.repetition.kind}" attribute` },
      "A data source inside a check block has exactly one instance.",
      data.repetition.expression.range,
    );
  }
  return { check: { name, assertions, at: block.header }, data };
}
