import { diagnosticsOf, failure, Problems } from "../diagnostics/diagnostic.ts";
import { textOf } from "../diagnostics/source.ts";
import { evaluate } from "../language/evaluate.ts";
import { parseFile } from "../syntax/parse.ts";
import { callsOf, traversalsOf } from "../syntax/references.ts";
import type * as syntax from "../syntax/tree.ts";
import { PlumbError } from "./error.ts";
import { plainDiagnostics, plainPlace, plainValue } from "./plain.ts";
import type { Body } from "./types.ts";

function plainAttribute({ name, expression, range }: syntax.Attribute): Body["attributes"][number] {
  const references = [...new Set(traversalsOf(expression).map((traversal) => textOf(traversal.range)))];
  const isConstant = references.length + callsOf(expression).length === 0;
  const value = isConstant ? new Problems().attempt(() => plainValue(evaluate(expression, {}))) : undefined;
  const source = textOf(expression.range);
  return { name, source, ...(value !== undefined && { value }), references, ...plainPlace(range) };
}

function plainBody(body: syntax.Body): Body {
  if (body.kind !== "native") {
    throw failure("Unsupported syntax", "In JSON only a schema tells blocks from arguments. Use JSON.parse.");
  }
  return {
    attributes: body.attributes.map(plainAttribute),
    blocks: body.blocks.map(({ type, labels, header, body: inner }) => ({
      type,
      labels,
      ...plainPlace(header),
      ...plainBody(inner),
    })),
  };
}

/** Reads HCL's native syntax, whatever the blocks mean. `file` names the text in places and errors. */
export function parse(text: string, file: string = "<text>"): Body {
  try {
    if (typeof text !== "string" || typeof file !== "string") {
      throw failure("Invalid argument", "parse takes the text of a file and, optionally, its name.");
    }
    return plainBody(parseFile({ name: file, text: text.replace(/^\uFEFF/, "") }));
  } catch (caught) {
    throw new PlumbError(plainDiagnostics(diagnosticsOf(caught)));
  }
}
