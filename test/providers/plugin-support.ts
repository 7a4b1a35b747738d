import { onTestFinished } from "vitest";
import { parseProviderSource } from "../../src/addresses/provider.ts";
import { startPlugin } from "../../src/providers/plugin/start.ts";
import { parseJson, writeJson } from "../../src/values/json.ts";
import { valueFromJson, valueToJson } from "../../src/values/json-codec.ts";
import { scratch } from "../support/scratch.ts";
import { realProvider } from "../support/tools.ts";

export async function start(type, options = {}) {
  const provider = await startPlugin({
    executable: options.executable ?? realProvider(`hashicorp/${type}`).executable,
    source: parseProviderSource(type),
    directory: scratch(),
    env: {},
    ...options,
  });
  onTestFinished(() => provider.close());
  return provider;
}

/** A value of a block's type. What is left out is null. */
export const blockValue = (block, data) => valueFromJson(parseJson(JSON.stringify(data)), block.type);

export const plain = (value) => JSON.parse(writeJson(valueToJson(value, value.type)));

export const bare = (value) => ({ value, private: undefined, identity: undefined });
