import { builtInProvider } from "../addresses/provider.ts";
import { referenceOf } from "../config/references.ts";
import { settle } from "../graph/concurrency.ts";
import { remember } from "../graph/maps.ts";
import type { Context, Host, ProviderFunction, ProviderFunctionResult } from "../language/context.ts";
import { fingerprint } from "../values/set-order.ts";
import { unknownValue, type Value } from "../values/value.ts";
import type { Place } from "./frame.ts";
import { valueOfName } from "./names.ts";
import type { Run } from "./run.ts";

/** `work` must have no effects, since it runs again once the provider functions that it called have answered. */
export type Evaluator = <T>(place: Place, work: (context: Context) => T) => Promise<T>;

export type EvaluatorOptions = {
  readonly applying: boolean;
  /** Whether `uuid()` and its like have results. Otherwise they are unknown. */
  readonly impure: boolean;
  /** Whether the files that are read become part of the plan's basis. */
  readonly pinsFiles: boolean;
};

/** Each round gives the impure results of the round before, so that provider functions see the same arguments. */
function impureResults(): { readonly next: Host["impure"]; rewind(): void } {
  const results = new Map<string, Value[]>();
  const used = new Map<string, number>();
  return {
    rewind: () => used.clear(),
    next(compute, identity) {
      const index = used.get(identity) ?? 0;
      used.set(identity, index + 1);
      const known = remember(results, identity, () => []);
      known[index] ??= compute();
      return known[index];
    },
  };
}

export function evaluator(run: Run, { applying, impure, pinsFiles }: EvaluatorOptions): Evaluator {
  const answers = new Map<string, ProviderFunctionResult>();
  const asked = new Map<string, Promise<void>>();

  function providerFunction(
    { frame }: Place,
    fullName: string,
    waiting: Promise<void>[],
  ): ProviderFunction | undefined {
    const [, localName = "", name = "", extra] = fullName.split("::");
    const declared = frame.tree.module.requiredProviders.get(localName)?.source;
    const source = declared ?? (localName === "terraform" ? builtInProvider : undefined);
    const schema = source && extra === undefined ? run.providers.provider(source).function(name) : undefined;
    if (!source || !schema) return undefined;
    return {
      ...schema,
      call(args) {
        if (!args.every((argument) => argument.whollyKnown)) return { value: unknownValue(schema.returns) };
        const key = JSON.stringify([
          source.id,
          name,
          ...args.map((argument) => [argument.type.id, fingerprint(argument)]),
        ]);
        const answer = answers.get(key);
        if (answer) return answer;
        const ask = async (): Promise<void> => void answers.set(key, await run.providers.any(source).call(name, args));
        waiting.push(remember(asked, key, ask));
        return { value: unknownValue(schema.returns) };
      },
    };
  }

  return async (place, work) => {
    const waiting: Promise<void>[] = [];
    const results = impure ? impureResults() : undefined;
    const { host } = run.surroundings;
    const context: Context = {
      resolve: (traversal) => ({
        value: valueOfName(run, applying, place, traversal),
        steps: referenceOf(traversal).steps,
      }),
      host: {
        directory: host.directory,
        home: host.home,
        files: pinsFiles && !place.unplanned ? run.plannedFiles : host.files,
        planTime: run.planTime,
        impure: results?.next ?? (() => undefined),
        providerFunction: (name) => providerFunction(place, name, waiting),
      },
      // Beside `self`, the name of the block itself differs between instances, and the memo cannot tell.
      shared: (place.element?.key ?? null) === null || place.self ? undefined : place.frame.shared,
    };
    for (;;) {
      try {
        const result = work(context);
        if (waiting.length === 0) return result;
      } catch (caught) {
        if (waiting.length === 0) throw caught;
      }
      const { errors } = await settle(waiting.splice(0));
      if (errors.length > 0) throw errors[0];
      results?.rewind();
    }
  };
}
