import { failure } from "../../diagnostics/diagnostic.ts";
import { readPartOfBody } from "../../syntax/body.ts";
import { expressionsOfBody, traversalsOf } from "../../syntax/references.ts";
import { asKeyword } from "../../syntax/static.ts";
import type { Attribute, Body, SyntaxBlock, Traversal } from "../../syntax/tree.ts";
import type { Provisioner } from "../module.ts";
import { unlabelled, unquoted, unsupported } from "./arguments.ts";

// A connection block is read and has no effect, as in Terraform: local-exec connects to nothing.
const SHAPE = { attributes: ["when", "on_failure"], blocks: new Map(unlabelled("connection")) };

function keywordOf<Word extends string>(attribute: Attribute | undefined, usual: Word, other: Word): Word {
  const word = attribute ? asKeyword(unquoted(attribute.expression)) : usual;
  if (word === usual) return usual;
  if (word === other) return other;
  throw failure(`Invalid "${attribute?.name}" keyword`, `Write ${usual} or ${other}.`, attribute?.expression.range);
}

function isKnownAtDestroy({ root, steps: [first] }: Traversal): boolean {
  const name = first?.kind === "attribute" ? `${root}.${first.name}` : root;
  return ["self", "path", "terraform"].includes(root) || name === "count.index" || name === "each.key";
}

/** A destroy provisioner that could refer to other objects would tie deletes to creates. */
function requireSelfContained(body: Body): void {
  for (const { expression } of expressionsOfBody(body)) {
    const stray = traversalsOf(expression).find((traversal) => !isKnownAtDestroy(traversal));
    if (!stray) continue;
    throw failure(
      "Invalid reference from destroy provisioner",
      "A destroy provisioner can refer only to self, count.index, each.key, path and terraform. " +
        "Store what it needs in an argument of the resource, and read that through self.",
      stray.range,
    );
  }
}

export function readProvisioner(block: SyntaxBlock): Provisioner {
  const [type] = block.labels;
  if (type !== "local-exec") {
    throw unsupported(`the ${type} provisioner`, "The only provisioner is local-exec.", block.header);
  }
  const { attributes, rest } = readPartOfBody(block.body, SHAPE);
  const when = keywordOf(attributes.get("when"), "create", "destroy");
  if (when === "destroy") requireSelfContained(rest);
  const continuesOnFailure = keywordOf(attributes.get("on_failure"), "fail", "continue") === "continue";
  return { type, when, continuesOnFailure, body: rest, at: block.header };
}
