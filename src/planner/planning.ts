import type { Selector } from "../addresses/selector.ts";
import type { PlanMode } from "../plan/plan.ts";
import type { Progress } from "../plan/progress.ts";
import type { Connections } from "../scope/connections.ts";
import type { Scope } from "../scope/scope.ts";
import type { Book } from "./book.ts";
import type { Facts } from "./facts.ts";
import type { Imports } from "./imports.ts";
import type { Choice } from "./selection.ts";

export type PlanRequest = {
  readonly mode: PlanMode;
  readonly refresh: boolean;
  readonly targets: readonly Selector[];
  readonly excludes: readonly Selector[];
  readonly replace: readonly Selector[];
};

/** A plan in the making. */
export type Planning = {
  readonly request: PlanRequest;
  readonly scope: Scope;
  readonly connections: Connections;
  readonly progress: Progress;
  readonly facts: Facts;
  readonly choice: Choice;
  readonly imports: Imports;
  readonly book: Book;
};
