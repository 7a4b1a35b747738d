import type { Definition } from "./define.ts";
import * as documents from "./documents.ts";
import * as encodings from "./encodings.ts";
import * as files from "./files.ts";
import * as format from "./format.ts";
import * as general from "./general.ts";
import * as hashes from "./hashes.ts";
import * as lists from "./lists.ts";
import * as maps from "./maps.ts";
import * as networks from "./networks.ts";
import * as numbers from "./numbers.ts";
import * as patterns from "./patterns.ts";
import * as sets from "./sets.ts";
import * as strings from "./strings.ts";
import * as tfvars from "./tfvars.ts";
import * as time from "./time.ts";

let byName: ReadonlyMap<string, Definition> | undefined;

/**
 * Each family exports its functions under their names in the language, and nothing else.
 * The table is made on first use, since some functions evaluate expressions and so import their own caller.
 */
export function builtinFunctions(): ReadonlyMap<string, Definition> {
  byName ??= new Map<string, Definition>([
    ...Object.entries({ ...general, ...numbers, ...strings, ...patterns, ...format, ...lists, ...maps, ...sets }),
    ...Object.entries({ ...encodings, ...documents, ...hashes, ...files, ...networks, ...time }),
    ...Object.entries(tfvars).map(([name, definition]) => [`provider::terraform::${name}`, definition] as const),
  ]);
  return byName;
}
