import type { StreamAction, StreamResource } from "../formats/run-stream.ts";
import { type Address, formatKey, localName } from "../language/addresses/address.ts";

export const resourceJson = ({ id, module, block, key }: Address): StreamResource => ({
  addr: id,
  module: module.id,
  resource: localName(block) + formatKey(key),
  implied_provider: block.type.split("_")[0] ?? "",
  resource_type: block.type,
  resource_name: block.name,
  resource_key: key,
});

export function actionJson(address: Address): StreamAction {
  const { addr, module, resource: action, implied_provider } = resourceJson(address);
  const { block, key } = address;
  return { addr, module, action, implied_provider, action_type: block.type, action_name: block.name, action_key: key };
}
