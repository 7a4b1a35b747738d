import type { Key } from "../language/addresses/address.ts";
import { JsonNumber, type WritableJson } from "../language/values/json.ts";
import type { Path, PathStep } from "../language/values/path.ts";
import { normalizeText } from "../language/values/text.ts";
import type { Fields } from "./fields.ts";

// Paths as a state file spells them in "sensitive_attributes".

export function keyOf(written: unknown = null): Key | undefined {
  if (typeof written === "string") return normalizeText(written);
  const key = written instanceof JsonNumber ? Number(written.text) : written;
  return key === null || Number.isSafeInteger(key) ? (key as Key) : undefined;
}

function readStep(step: Fields): PathStep | undefined {
  if (step.oneOf("type", ["get_attr", "index"]) === "get_attr") return { attribute: step.text("value") };
  const key = keyOf(step.object("value").take("value")) ?? null;
  return key === null ? undefined : { key };
}

/** A step that picks an element of a set ends the path, which then covers the whole set. */
function readPath(written: readonly Fields[]): Path {
  const steps = written.map(readStep);
  const end = steps.indexOf(undefined);
  return steps.slice(0, end < 0 ? undefined : end).filter((step) => step !== undefined);
}

const stepJson = (step: PathStep): WritableJson =>
  "attribute" in step
    ? { type: "get_attr", value: step.attribute }
    : { type: "index", value: { value: step.key, type: typeof step.key } };

export const readPaths = (fields: Fields, name: string): Path[] => fields.rows(name).map(readPath);

export const pathsJson = (paths: readonly Path[]): WritableJson => paths.map((path) => path.map(stepJson));

/** The field of an object or an output in the journal. A state file keeps the same apart: see copies-json.ts. */
const COPIES = "copied_secrets";

export const readCopies = (fields: Fields): Path[] | undefined =>
  fields.has(COPIES) ? readPaths(fields, COPIES) : undefined;

export const copiesJson = (copies: readonly Path[] | undefined) => ({ [COPIES]: copies && pathsJson(copies) });
