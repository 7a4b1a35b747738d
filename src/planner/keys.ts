import type { Key } from "../addresses/address.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Expression } from "../syntax/tree.ts";
import { exactDouble } from "../values/number.ts";
import type { Value } from "../values/value.ts";

/** A value as the key of an instance. */
export function keyOf(value: Value, { range }: Expression, summary: string): Key {
  const index = value.kind === "number" ? exactDouble(value.value) : undefined;
  if (!value.marks && value.kind === "string") return value.value;
  if (!value.marks && index !== undefined && Number.isSafeInteger(index)) return index;
  throw failure(summary, "A key must be a string or a whole number that is known and is not sensitive.", range);
}
