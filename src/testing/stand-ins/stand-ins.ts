import { type Address, type ModuleInstance, modulePathId } from "../../addresses/address.ts";
import { formatProviderRef, type ProviderRef, providerBlockId } from "../../addresses/provider.ts";
import { type Diagnostic, diagnosticsOf, Failure, failure, warning } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { remember } from "../../graph/maps.ts";
import { evaluate } from "../../language/evaluate.ts";
import { marked } from "../../providers/lifecycle/stored.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import type { Provider } from "../../providers/provider.ts";
import { decodeBody } from "../../scope/decode.ts";
import { rangeAt } from "../../scope/layout.ts";
import type { StandIns } from "../../scope/run.ts";
import type { Body } from "../../syntax/tree.ts";
import type { Path } from "../../values/path.ts";
import { objectValue, reveal, type Value, withMarks } from "../../values/value.ts";
import { type Mock, type Override, type Preset, presetKey } from "../files/test-file.ts";
import type { RunModules } from "../modules.ts";
import type { RunNames } from "../names.ts";
import { mockProvider } from "./mock-provider.ts";
import { overrideOfInstance, overrideOfModule } from "./overrides.ts";

export type Staging = {
  readonly modules: RunModules;
  readonly pool: ProviderPool;
  readonly names: RunNames;
  /** The run's, and then the file's. */
  readonly overrides: readonly Override[];
  readonly seed: string;
  /** Objects that a real provider made, when the task is to destroy them. Nothing may pretend to. */
  readonly real?: ReadonlySet<string> | undefined;
  warn(warning: Diagnostic): void;
};

/** The mocks, overrides and provider blocks of one run, as the engine asks for them. */
export class RunStandIns implements StandIns {
  readonly #staging: Staging;
  readonly #configured = new Map<string, Promise<Provider>>();
  readonly #values = new Map<Preset, Value>();
  readonly #outputs = new Map<string, ReadonlyMap<string, Value> | null>();

  constructor(staging: Staging) {
    this.#staging = staging;
  }

  pretends(address: Address, ref: ProviderRef): boolean {
    const mock = this.#mockOf(ref);
    return mock !== undefined || this.#overrideOf(address, mock) !== undefined;
  }

  async provider(address: Address, ref: ProviderRef): Promise<Provider | undefined> {
    const { modules, real } = this.#staging;
    const isReal = real?.has(address.id);
    if (isReal && this.#mockOf(ref)) {
      throw failure("Mock provider cannot destroy a real object", "An earlier run made it with the real provider.");
    }
    if (!isReal && this.pretends(address, ref)) return this.#pretender(address, ref);
    const id = providerBlockId(ref);
    const replacement = modules.replaced.get(id);
    if (replacement?.kind !== "real") return undefined;
    return remember(this.#configured, id, () => this.#configure(ref, replacement.body));
  }

  outputs(module: ModuleInstance): ReadonlyMap<string, Value> | undefined {
    const find = (): ReadonlyMap<string, Value> | null => {
      const override = overrideOfModule(this.#staging.overrides, module);
      if (!override) return null;
      const declared = this.#staging.modules.trees.get(modulePathId(module.path))?.module.outputs;
      const value = this.#valuesOf(override, [...(declared?.keys() ?? [])]);
      const entries = value.kind === "mapping" ? value.entries : [];
      return new Map(Array.from(entries, ([name, part]) => [name, withMarks(part, value.marks)]));
    };
    return remember(this.#outputs, module.id, find) ?? undefined;
  }

  #mockOf(ref: ProviderRef): Mock | undefined {
    const replacement = this.#staging.modules.replaced.get(providerBlockId(ref));
    return replacement?.kind === "mock" ? replacement.mock : undefined;
  }

  #overrideOf(address: Address, mock: Mock | undefined): Override | undefined {
    return overrideOfInstance(this.#staging.overrides, address) ?? overrideOfInstance(mock?.overrides ?? [], address);
  }

  #pretender(address: Address, ref: ProviderRef): Provider {
    const { pool, seed } = this.#staging;
    const { mode, type } = address.block;
    const mock = this.#mockOf(ref);
    const override = this.#overrideOf(address, mock);
    const preset = override ?? mock?.defaults.get(presetKey(mode, type));
    const schema = pool.resource(ref.source, address.block).block;
    const inherits = !override || mock?.overrides.includes(override);
    return mockProvider(pool.any(ref.source), {
      schema,
      values: preset && this.#valuesOf(preset, [...schema.attributes.keys(), ...schema.blocks.keys()]),
      duringPlan: (preset?.during ?? (inherits ? mock?.during : undefined)) === "plan",
      imports: override !== undefined,
      seed: `${seed} ${address.id}`,
      at: preset?.values?.range,
    });
  }

  #valuesOf(preset: Preset, known: readonly string[]): Value {
    const { names, warn } = this.#staging;
    return remember(this.#values, preset, () => {
      const at = preset.values?.range;
      const value = preset.values ? evaluate(preset.values, names.own) : objectValue([]);
      if (value.kind !== "mapping" || !value.whollyKnown) {
        throw failure("Invalid replacement value", "This must be an object, all of which is known.", at);
      }
      for (const name of [...value.entries.keys()].filter((one) => !known.includes(one) && !value.marks)) {
        warn(warning("Unused replacement value", `The target has no "${name}".${didYouMean(name, known)}`, at));
      }
      return value;
    });
  }

  async #configure(ref: ProviderRef, body: Body): Promise<Provider> {
    const { pool, names, warn } = this.#staging;
    const address = formatProviderRef(ref);
    const schema = pool.provider(ref.source).configuration;
    try {
      const config = decodeBody(body, schema, names.shared);
      const locate = (path: Path) => rangeAt(body, schema, path) ?? body.range;
      const blame = { address, locate, secrets: [marked(schema, config)], warn };
      return await pool.configure(providerBlockId(ref), ref.source, reveal(config), blame);
    } catch (caught) {
      // With an address of their own, they are reported once, and not for every instance.
      throw new Failure(diagnosticsOf(caught).map((found) => ({ ...found, address })));
    }
  }
}
