// Which environment variables can shape what a provider answers. A program can ask for a variable only by its name, so
// those are the ones whose names occur in its binary.
import { createReadStream } from "node:fs";
import { compareText } from "../../../language/values/text.ts";
import type { Environment } from "../../../system/environment.ts";

/** Shorter names occur by chance in any binary, so they always count. */
const SHORTEST_NAME = 6;
const CHUNK_BYTES = 4 << 20;
const OVERLAP_BYTES = 256;

const IS_IN_NAME = Uint8Array.from({ length: 256 }, (_, byte) => Number(/[A-Z0-9_]/.test(String.fromCharCode(byte))));

/** Looks at every sixth byte, since a name cannot fit between two of those. */
function addNames(bytes: Buffer, found: Set<string>): void {
  const isInName = (at: number): boolean => IS_IN_NAME[bytes[at] ?? 0] === 1;
  for (let at = SHORTEST_NAME - 1; at < bytes.length; at += SHORTEST_NAME) {
    if (!isInName(at)) continue;
    let start = at;
    while (start > 0 && isInName(start - 1)) start--;
    while (at < bytes.length && isInName(at)) at++;
    if (at - start >= SHORTEST_NAME) found.add(bytes.toString("latin1", start, at));
  }
}

/** Each run of capitals, digits and underscores in a file, on a line. Go joins its strings, so a run may hold many names. */
export async function namesIn(path: string): Promise<string> {
  const found = new Set<string>();
  let tail: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    addNames(Buffer.concat([tail, chunk.subarray(0, OVERLAP_BYTES)]), found);
    addNames(chunk, found);
    tail = chunk.subarray(-OVERLAP_BYTES);
  }
  return [...found].join("\n");
}

/** Every plugin reads this variable. If its name is not to be seen, the binary is packed, or runs another. */
export const showsItsNames = (names: string): boolean => names.includes("TF_PLUGIN_MAGIC_COOKIE");

/** A credential decides who the provider is, and not what it can do. All that counts is whether there is one. */
const isCredential = (name: string): boolean =>
  /token|secret|passw|credential|certificate|session|(access|private|api)_key/i.test(name);

/** These say where a job runs, and large providers hold their names as parts of other words. */
const OF_THE_JOB = new Set(["_", "PWD", "OLDPWD", "SHLVL", "HOSTNAME", "BUILD_ID", "WORKSPACE"]);

/** `prefix` is the provider's own, such as `AWS_`, from which it may build names that its binary does not hold whole. */
export function shapingVariables(env: Environment, names: string, prefix: string): [string, string | boolean][] {
  const canBeRead = (name: string): boolean => {
    const [capitals = ""] = /^[A-Z0-9_]*/.exec(name) ?? [];
    return capitals.length < SHORTEST_NAME || name.startsWith(prefix) || names.includes(capitals);
  };
  return Object.entries(env)
    .flatMap<[string, string | boolean]>(([name, value]) =>
      value === undefined || OF_THE_JOB.has(name) || !canBeRead(name)
        ? []
        : [[name, isCredential(name) ? value !== "" : value]],
    )
    .sort(([a], [b]) => compareText(a, b));
}
