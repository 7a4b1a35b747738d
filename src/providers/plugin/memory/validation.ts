import { writeJson } from "../../../language/values/json.ts";
import { valueToJson } from "../../../language/values/json-codec.ts";
import type { Revealed } from "../../../language/values/value.ts";
import type { Provider, ProviderProblem, ProviderReply } from "../../provider.ts";
import type { BlockSchema } from "../../schema.ts";
import type { Memory } from "./memory.ts";
import { isCredential } from "./variables.ts";

/** A configuration as text, less the values of its credentials, and every string in it. */
function describe(config: Revealed, { type, attributes }: BlockSchema): { question: string; strings: string[] } {
  const strings: string[] = [];
  const text = JSON.stringify(JSON.parse(writeJson(valueToJson(config, type))), (name, part: unknown) => {
    if (typeof part !== "string" || part === "") return part;
    strings.push(part);
    return isCredential(name) || attributes.get(name)?.sensitive || part;
  });
  return { question: `validation of ${text}`, strings };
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
      const { question, strings } = describe(config, (await provider.schemas()).configuration);
      const recalled = await memory.recall(question);
      isUnasked = recalled !== undefined;
      if (recalled) return JSON.parse(Buffer.from(recalled).toString()) as ProviderReply;
      const reply = await provider.validateConfiguration(config);
      await memory.keep(question, Promise.resolve(toKeep(reply, strings)));
      return reply;
    },
    async configure(config, mayDefer) {
      const reply = await provider.configure(config, mayDefer);
      const validated = isUnasked && hasError(reply) ? await provider.validateConfiguration(config) : undefined;
      return validated && hasError(validated) ? validated : reply;
    },
  };
}
