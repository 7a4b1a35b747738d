/** One way in which another plan differs from plumb's. No field holds a secret. */
export type DifferenceJson = {
  /** `order` is that of a replacement's two halves. `prior-value` is what was read before planning. */
  readonly kind: "action" | "order" | "import" | "move" | "value" | "prior-value" | "sensitivity" | "check";
  /** That of an instance, `output.NAME` or `check.NAME`. That of an action is followed by what triggers it, in brackets. */
  readonly address: string;
  readonly deposed?: string | undefined;
  /** The attribute, for a difference in a part of the object. */
  readonly path?: string | undefined;
  /** What each plan has there, in words that may change. */
  readonly plumb: string;
  readonly other: string;
};

export type ComparisonJson = {
  /** The program or the file, as it was named. */
  readonly name: string;
  /** The release that the plan says it was made by. */
  readonly version?: string | undefined;
  /** `not-compared`: it has a plan, and plumb has none. */
  readonly status: "agrees" | "differs" | "failed" | "not-compared";
  readonly error?: string | undefined;
  /** One of the two plans needed `init`, and was made in a temporary mirror of the root module. */
  readonly mirrored?: true | undefined;
  /** How many objects and outputs are in either plan. */
  readonly compared: number;
  readonly differences: readonly DifferenceJson[];
  /** Values that were left out, because two plans of plumb's own differ in them too. */
  readonly ignored: readonly Pick<DifferenceJson, "address" | "deposed" | "path">[];
};

export type CompareStatus = "agree" | "differ" | "error";

export type RootComparisonJson = {
  readonly status: CompareStatus;
  /** Why plumb has no plan. */
  readonly error?: string | undefined;
  readonly comparisons: readonly ComparisonJson[];
};

/** What `plumb compare -format=json` prints. */
export type CompareJson = { readonly format_version: string } & RootComparisonJson;

/** What `plumb roots compare -format=json` prints. */
export type RootsCompareJson = {
  readonly format_version: string;
  readonly status: CompareStatus;
  readonly roots: readonly ({ readonly name: string } & RootComparisonJson)[];
};
