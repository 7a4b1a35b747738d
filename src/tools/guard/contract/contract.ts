// A contract is what a reviewer saw of a plan, without its secrets, so that it can travel to the job that plans again and
// applies. terms.ts makes one from a plan, and excess.ts finds what a later plan does beyond it.

import * as v from "valibot";
import { failure } from "../../../base/diagnostic.ts";
import type {
  ContractChangeJson,
  ContractInvocationJson,
  ContractJson,
  ContractOutputJson,
  ContractRootJson,
  ContractStateJson,
} from "../../../formats/contract.ts";
import { FormatError, reasonOf } from "../../../formats/format-error.ts";
import { anything, list, object, read, record, text, texts } from "../../../formats/shape.ts";
import { printDocument, type Writable } from "../../../formats/writable.ts";
import { isJsonObject, type Json, parseJson } from "../../../language/values/json.ts";

export type ChangeTerms = Writable<ContractChangeJson>;
export type OutputTerms = Writable<ContractOutputJson>;
export type InvocationTerms = Writable<ContractInvocationJson>;
export type StateIdentity = Writable<ContractStateJson>;
export type RootTerms = Writable<ContractRootJson>;

/** Several contracts make one by joining their lists: a change is then within it if it is within any of them. */
export type Contract = readonly RootTerms[];

const FORMAT = "plumb-contract";
const FORMAT_VERSION = "1.0";

export const formatContract = (roots: Contract): string =>
  printDocument<ContractJson>({ format: FORMAT, format_version: FORMAT_VERSION, roots });

const values = v.optional(
  v.map(
    text,
    v.custom<Json>(() => true),
    "an object",
  ),
);

const CONTRACT = object({
  roots: list(
    object({
      name: text,
      state: v.optional(object({ backend: text, workspace: text, settings: record(text), lineage: v.optional(text) })),
      changes: list(
        object({
          address: text,
          deposed: v.optional(text),
          action: v.picklist(["create", "update", "replace", "destroy", "forget", "none"], "an action"),
          create_first: v.optional(v.literal(true, "true")),
          forgets_old: v.optional(v.literal(true, "true")),
          moved_from: v.optional(text),
          import: anything,
          attributes: values,
          kept: values,
        }),
      ),
      outputs: list(
        object({ name: text, action: v.picklist(["create", "update", "destroy"], "an action"), value: anything }),
      ),
      invocations: list(object({ address: text, on: text, config: v.custom<Json>(() => true) })),
      deferred: texts,
    }),
  ),
});

/** `name` says where the text came from. */
export function parseContract(source: string, name: string): Contract {
  try {
    const json = parseJson(source);
    if (!isJsonObject(json) || json.get("format") !== FORMAT) throw new FormatError("it is JSON of another kind");
    if (!/^1\./.test(String(json.get("format_version")))) throw new FormatError("a later release of plumb wrote it");
    return read(CONTRACT, json).roots;
  } catch (caught) {
    const reason = source.trim() === "" ? "it is empty" : reasonOf(caught);
    throw failure("not-a-contract", `${name} cannot be used: ${reason}. A contract is what -contract-out writes.`);
  }
}
