import { scrypt } from "node:crypto";
import { writeJson } from "../../../language/values/json.ts";
import { valueToJson } from "../../../language/values/json-codec.ts";
import type { Provider, ProviderProblem, ProviderReply } from "../../provider.ts";
import type { Memory } from "./memory.ts";

/** A validator may look at any argument, so all are in the question. The slow hash keeps a password from being guessed. */
function questionAbout(json: string): Promise<string> {
  return new Promise((resolve, reject) =>
    scrypt(json, "plumb", 32, { cost: 2 ** 12 }, (error, hash) =>
      error ? reject(error) : resolve(`validation of ${hash.toString("hex")}`),
    ),
  );
}

function stringsIn(json: string): string[] {
  const strings: string[] = [];
  JSON.parse(json, (_, part: unknown) => typeof part === "string" && part !== "" && strings.push(part));
  return strings;
}

const hasError = ({ problems }: ProviderReply): boolean => problems.some(({ severity }) => severity === "error");

/** Warnings are kept too, unless they quote the configuration, which may be secret. */
function toKeep(reply: ProviderReply, strings: readonly string[]): Uint8Array | undefined {
  const quotes = ({ summary, detail, path = [] }: ProviderProblem): boolean =>
    strings.some((one) => summary.includes(one) || detail.includes(one)) || !path.every((step) => "attribute" in step);
  return hasError(reply) || reply.problems.some(quotes) ? undefined : Buffer.from(JSON.stringify(reply));
}

/**
 * A provider that is not asked again about a configuration that it has accepted: a large one checks all its schemas
 * each time. What has gone bad since, such as a credential or a file, fails in `configure`, and it is asked then.
 */
export function rememberingValidation(provider: Provider, memory: Memory): Provider {
  let isUnasked = false;
  return {
    ...provider,
    async validateConfiguration(config) {
      if (!config.whollyKnown) return provider.validateConfiguration(config);
      const json = writeJson(valueToJson(config, (await provider.schemas()).configuration.type));
      const question = await questionAbout(json);
      const recalled = await memory.recall(question);
      isUnasked = recalled !== undefined;
      if (recalled) return JSON.parse(Buffer.from(recalled).toString()) as ProviderReply;
      const reply = await provider.validateConfiguration(config);
      await memory.keep(question, Promise.resolve(toKeep(reply, stringsIn(json))));
      return reply;
    },
    async configure(config, mayDefer) {
      const reply = await provider.configure(config, mayDefer);
      const validated = isUnasked && hasError(reply) ? await provider.validateConfiguration(config) : undefined;
      return validated && hasError(validated) ? validated : reply;
    },
  };
}
