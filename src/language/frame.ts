import { type Diagnostic, error } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Expression } from "../syntax/tree.ts";
import type { Type } from "../values/type.ts";
import { unknownValue, type Value } from "../values/value.ts";
import type { Context } from "./context.ts";

/** A mistake, and what is needed to say what its names stood for. Most are dropped by `try`, so that waits. */
export type Problem = { readonly diagnostic: Diagnostic; readonly expression: Expression; readonly frame: Frame };

/**
 * The state of one evaluation. A failing part records a problem and yields an unknown of the type that it would
 * have had, because that type still counts: in `c ? [a[0].id] : []`, it makes the result a list.
 */
export type Run = {
  readonly problems: Problem[];
  /** The outermost loop level that the part in hand has read from; 0 for whatever differs between instances. */
  reach: number;
  iterations: number;
  memo: Map<Expression, Value> | undefined;
};

export type Local = {
  readonly name: string;
  readonly value: Value;
  readonly level: number;
  readonly outer: Local | undefined;
};

export type Frame = {
  readonly context: Context;
  readonly run: Run;
  readonly locals: Local | undefined;
  /** How many loops and splats are around this place. */
  readonly level: number;
  /** Inside a loop over a marked collection, whose elements are secret though they carry no mark. */
  readonly secret: boolean;
  readonly templateDepth: number;
};

/** The name under which a splat binds its element. No identifier can hide it. */
export const SPLAT_ITEM = "*";

export const bind = (frame: Frame, name: string | undefined, value: Value): Frame =>
  name === undefined ? frame : { ...frame, locals: { name, value, level: frame.level, outer: frame.locals } };

export const enterLoop = (frame: Frame, collection: Value): Frame => ({
  ...frame,
  level: frame.level + 1,
  secret: frame.secret || collection.marks !== 0,
});

/** Says that the part in hand may give another value for another instance. */
export function noteVolatile(frame: Frame): void {
  frame.run.reach = 0;
}

export type Mistake = { readonly summary: string; readonly detail: string; readonly at?: Range | undefined };

export function fail(frame: Frame, expression: Expression, mistake: Mistake, type?: Type): Value {
  const diagnostic = error(mistake.summary, mistake.detail, mistake.at ?? expression.range);
  frame.run.problems.push({ diagnostic, expression, frame });
  return unknownValue(type);
}

/** Whether a message may quote these values. */
export const mayQuote = (frame: Frame, ...values: readonly Value[]): boolean =>
  !frame.secret && values.every((value) => value.deepMarks === 0);
