import type { Revealed } from "../../values/value.ts";
import type { Provider } from "../provider.ts";
import type { ResourceSchema } from "../schema.ts";
import type { Blame } from "./problems.ts";

/** All that it takes to talk to a configured provider about one resource instance. */
export type Channel = {
  readonly provider: Provider;
  readonly type: string;
  readonly schema: ResourceSchema;
  readonly meta: Revealed | undefined;
  readonly blame: Blame;
};
