import { readBody } from "../../language/syntax/body.ts";
import type { SyntaxBlock } from "../../language/syntax/tree.ts";
import type { ActionBlock } from "../module.ts";
import { labelOf, repetitionOf, unlabelled, type Warn } from "./arguments.ts";
import { mergedBodyOf, providerOf } from "./resource.ts";

const SHAPE = { attributes: ["count", "for_each", "provider"], blocks: new Map(unlabelled("config")) };

export function readAction(block: SyntaxBlock, warn: Warn): ActionBlock {
  const type = labelOf(block, 0, "action type");
  const content = readBody(block.body, SHAPE);
  return {
    type,
    name: labelOf(block, 1, "action"),
    at: block.header,
    body: mergedBodyOf("config", block.body, SHAPE),
    repetition: repetitionOf(content, undefined),
    provider: providerOf(block, type, content, warn),
  };
}
