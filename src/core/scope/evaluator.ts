import { settle } from "../../base/concurrency.ts";
import type { Eventually } from "../../base/eventually.ts";
import { getOrCreate } from "../../base/maps.ts";
import { referenceOf } from "../../config/references.ts";
import { builtInProvider } from "../../language/addresses/provider.ts";
import type {
  EvalContext,
  FunctionHost,
  ProviderFunction,
  ProviderFunctionResult,
} from "../../language/evaluation/context.ts";
import { fingerprint } from "../../language/values/set-order.ts";
import { unknownValue, type Value } from "../../language/values/value.ts";
import type { ExpressionPlace } from "./frame.ts";
import { valueOfName } from "./names.ts";
import type { Run } from "./run.ts";

/**
 * Gives a promise only if `work` calls a function of a provider. It must have no effects, since it runs again once
 * that has answered.
 */
export type Evaluator = <T>(place: ExpressionPlace, work: (context: EvalContext) => T) => Eventually<T>;

export type EvaluatorOptions = {
  readonly applying: boolean;
  /** Whether `uuid()` and its like have results. Otherwise they are unknown. */
  readonly impure: boolean;
  /** Whether the files that are read become part of the plan's basis. */
  readonly pinsFiles: boolean;
};

/**
 * Replays the results of `uuid()` and its like when an expression is evaluated again, so that provider functions get
 * the same arguments.
 */
function impureResults(): { readonly next: FunctionHost["impure"]; rewind(): void } {
  const results = new Map<string, Value[]>();
  const used = new Map<string, number>();
  return {
    rewind: () => used.clear(),
    next(compute, identity) {
      const index = used.get(identity) ?? 0;
      used.set(identity, index + 1);
      const known = getOrCreate(results, identity, () => []);
      known[index] ??= compute();
      return known[index];
    },
  };
}

const noResult = (): undefined => undefined;

/** `work` adds to `waiting` the calls whose answers it lacks. */
function untilAnswered<T>(
  work: (context: EvalContext) => T,
  context: EvalContext,
  waiting: Promise<void>[],
  rewind: (() => void) | undefined,
): Eventually<T> {
  try {
    const result = work(context);
    if (waiting.length === 0) return result;
  } catch (caught) {
    if (waiting.length === 0) throw caught;
  }
  return settle(waiting.splice(0)).then(({ errors }) => {
    if (errors.length > 0) throw errors[0];
    rewind?.();
    return untilAnswered(work, context, waiting, rewind);
  });
}

export function evaluator(run: Run, { applying, impure, pinsFiles }: EvaluatorOptions): Evaluator {
  const answers = new Map<string, ProviderFunctionResult>();
  const asked = new Map<string, Promise<void>>();

  function providerFunction(
    { frame }: ExpressionPlace,
    fullName: string,
    waiting: Promise<void>[],
  ): ProviderFunction | undefined {
    const [, localName = "", ...rest] = fullName.split("::");
    const name = rest.pop() ?? "";
    // OpenTofu lets an alias stand before the name.
    const isDeclared = rest.length === 0 || frame.tree.module.providers.has([localName, ...rest].join("."));
    const declared = frame.tree.module.requiredProviders.get(localName)?.source;
    const source = declared ?? (localName === "terraform" ? builtInProvider : undefined);
    const schema = source && isDeclared ? run.providers.provider(source).function(name) : undefined;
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
        waiting.push(getOrCreate(asked, key, ask));
        return { value: unknownValue(schema.returns) };
      },
    };
  }

  return (place, work) => {
    const waiting: Promise<void>[] = [];
    const results = impure ? impureResults() : undefined;
    const { host } = run.workspaceContext;
    const context: EvalContext = {
      resolve: (traversal) => ({
        value: valueOfName(run, applying, place, traversal),
        steps: referenceOf(traversal).steps,
      }),
      host: {
        directory: host.directory,
        home: host.home,
        files: pinsFiles && !place.unplanned ? run.plannedFiles : host.files,
        planTime: run.planTime,
        impure: results?.next ?? noResult,
        providerFunction: (name) => providerFunction(place, name, waiting),
      },
      // Beside `self`, the block's own name differs between instances, so subexpressions cannot be shared.
      shared: (place.element?.key ?? null) === null || place.self ? undefined : place.frame.shared,
    };
    return untilAnswered(work, context, waiting, results?.rewind);
  };
}
