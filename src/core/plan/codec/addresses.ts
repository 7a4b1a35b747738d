import {
  type Address,
  addressOf,
  type Block,
  blockOf,
  type Key,
  type Mode,
  type ModuleInstance,
  moduleInstance,
} from "../../../language/addresses/address.ts";
import { type BlockSet, blockSet } from "../../../language/addresses/block-set.ts";
import { type ProviderRef, type ProviderSource, providerSource } from "../../../language/addresses/provider.ts";
import { type Codec, integer, list, oneOf, optional, record, shared, text, via } from "./codec.ts";
import { sharedText } from "./values.ts";

/** The absent key is written as false, since null stands for an absent field. */
export const key: Codec<Key> = {
  write: (one) => one ?? false,
  read: (data, reader) => (data === false ? null : typeof data === "string" ? data : integer.read(data, reader)),
};

/** Something with an `id`, which is not written but worked out again. */
const named = <T extends { readonly id: string }>(parts: Codec<Omit<T, "id">>, build: (parts: Omit<T, "id">) => T) =>
  via(parts, (whole: T) => whole, build);

const byId = ({ id }: { readonly id: string }): string => id;

export const block: Codec<Block> = shared(
  named<Block>(
    record({
      module: list(text),
      mode: oneOf<Mode>({ managed: 0, data: 1, ephemeral: 2, list: 3, action: 4 }),
      type: text,
      name: text,
    }),
    ({ module, mode, type, name }) => blockOf(module, mode, type, name),
  ),
  byId,
);

export const module: Codec<ModuleInstance> = shared(
  named<ModuleInstance>(record({ path: list(text), keys: list(key) }), ({ path, keys }) => moduleInstance(path, keys)),
  byId,
);

export const address: Codec<Address> = shared(
  named<Address>(record({ block, module, key }), (parts) => addressOf(parts.block, parts.module, parts.key)),
  byId,
);

const source = named<ProviderSource>(record({ host: text, namespace: text, type: text }), ({ host, namespace, type }) =>
  providerSource(host, namespace, type),
);

export const provider: Codec<ProviderRef> = shared(
  record<ProviderRef>({ source: shared(source), module: list(text), alias: optional(text), key: optional(key) }),
);

export const blocks: Codec<BlockSet> = shared(via(list(sharedText), ({ ids }: BlockSet) => ids, blockSet));
