import { type Address, formatKey } from "../addresses/address.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";

/** Tests addresses against one that a user wrote down. */
export type Matcher = { readonly text: string; matches(address: Address): boolean };

type Segment = { readonly name: string; readonly key: string };

const SEGMENT = /([\p{ID_Continue}*-]+)(\[(?:\*|\d+|"(?:[^"\\]|\\.)*")\])?(?:\.(?!$)|$)/guy;

const segmentsOf = ({ module, block, key }: Address): Segment[] => [
  ...module.path.flatMap((name, depth) => [
    { name: "module", key: "" },
    { name, key: formatKey(module.keys[depth] ?? null) },
  ]),
  ...(block.mode === "managed" ? [] : [{ name: block.mode, key: "" }]),
  { name: block.type, key: "" },
  { name: block.name, key: formatKey(key) },
];

/**
 * Broader than `-target`, since a list that guards must not miss: a name without a key stands for all its instances
 * at every level. `*` stands for any part of a name or any key, and a leading `**.` for any module or none.
 */
export function matcherOf(text: string, at?: Range): Matcher {
  const anywhere = text.startsWith("**.");
  const rest = anywhere ? text.slice("**.".length) : text;
  const found = [...rest.matchAll(SEGMENT)];
  if (found.map(([whole]) => whole).join("") !== rest || (found.length < 2 && rest !== "*")) {
    const examples = 'aws_db_instance.main, module.data, aws_s3_bucket.logs["eu"] or **.aws_kms_key.*';
    throw failure(
      "Invalid address",
      `${JSON.stringify(text)} is not an address or a pattern, such as ${examples}.`,
      at,
    );
  }
  const tests = found.map(([, name = "", key = "[*]"]) => {
    const names = new RegExp(`^${name.replace(/\*+/g, ".*")}$`, "u");
    return (segment: Segment | undefined) =>
      segment !== undefined && names.test(segment.name) && (key === "[*]" || key === segment.key);
  });
  return {
    text,
    matches(address) {
      const segments = segmentsOf(address);
      const starts = anywhere ? Array.from({ length: address.module.path.length + 1 }, (_, depth) => 2 * depth) : [0];
      return starts.some((start) => tests.every((test, offset) => test(segments[start + offset])));
    },
  };
}
