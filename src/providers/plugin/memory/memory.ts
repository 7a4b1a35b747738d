import { statSync } from "node:fs";
import type { ProviderSource } from "../../../language/addresses/provider.ts";
import type { Cache } from "../../../system/cache.ts";
import type { Environment } from "../../../system/environment.ts";
import { namesIn, shapingVariables, showsItsNames } from "./variables.ts";

const LARGE_PROVIDER_BYTES = 100 * 2 ** 20;

export const isLargeProvider = (executable: string): boolean =>
  (statSync(executable, { throwIfNoEntry: false })?.size ?? 0) > LARGE_PROVIDER_BYTES;

/** What one build of a provider has answered, in earlier runs with the same values of the variables that it can read. */
export type Memory = {
  recall(question: string): Promise<Uint8Array | undefined>;
  /** Takes an answer that is on its way, since the first one must wait for the binary to be searched. */
  keep(question: string, answer: Promise<Uint8Array | undefined>): Promise<void>;
};

type MemoryOptions = {
  readonly executable: string;
  readonly checksum: string;
  readonly source: ProviderSource;
  readonly env: Environment;
  readonly cache: Cache;
  /** Nothing is recalled, and the new answers replace the old. */
  readonly asksAfresh: boolean;
};

/**
 * Undefined for a small provider. It answers at once, and is the kind that might build its schemas from a file or a
 * service, which no key could hold.
 */
export function memoryOf({ executable, checksum, source, env, cache, asksAfresh }: MemoryOptions): Memory | undefined {
  if (!isLargeProvider(executable)) return undefined;
  const namesKey = `names in ${checksum}`;
  const identityBy = (names: string): string | undefined => {
    const variables = shapingVariables(env, names, `${source.type.toUpperCase().replaceAll("-", "_")}_`);
    return showsItsNames(names) ? JSON.stringify([checksum, variables]) : undefined;
  };
  const search = async (): Promise<string> => {
    const names = await namesIn(executable);
    await cache.write(namesKey, Buffer.from(names));
    return names;
  };
  const searched = cache.read(namesKey).then((names) => names && Buffer.from(names).toString());
  let identity: Promise<string | undefined> | undefined;
  const identify = (): Promise<string | undefined> => {
    identity ??= searched.then((names) => names ?? search()).then(identityBy, () => undefined);
    return identity;
  };
  return {
    async recall(question) {
      const who = !asksAfresh && (identity || (await searched)) && (await identify());
      return who ? cache.read(`${question} of ${who}`) : undefined;
    },
    async keep(question, answer) {
      const [who, content] = await Promise.all([identify(), answer.catch(() => undefined)]);
      if (who && content) await cache.write(`${question} of ${who}`, content);
    },
  };
}
