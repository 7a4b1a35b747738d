import type { Plan } from "../plan/plan.ts";
import type { Progress } from "../plan/progress.ts";
import type { Connections } from "../scope/connections.ts";
import type { Scope } from "../scope/scope.ts";
import type { Objects } from "./objects.ts";

/** An apply under way. */
export type Applying = {
  readonly plan: Plan;
  readonly scope: Scope;
  readonly connections: Connections;
  readonly progress: Progress;
  readonly objects: Objects;
  /** What provisioners inherit. */
  readonly env: Readonly<Record<string, string | undefined>>;
};
