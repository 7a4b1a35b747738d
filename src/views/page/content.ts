// What the page's script is given. Both sides import this file, so it imports nothing.

export type Paint = "bold" | "red" | "green" | "yellow" | "cyan" | "grey";

/** A line of a diff, in pieces. */
export type Line = readonly (string | readonly [paint: Paint, text: string])[];

export type Kind = "create" | "update" | "replace" | "delete" | "read" | "forget" | "import" | "move" | "check";

/** One object that the plan does something to. */
export type Entry = {
  readonly address: string;
  /** The address without keys. */
  readonly block: string;
  readonly kind: Kind;
  /** Where its block is, such as `main.tf:12`. */
  readonly place: string | undefined;
  readonly why: readonly string[];
  readonly diff: readonly Line[];
};

/** `after` holds indexes of earlier steps. A step with no `work` is a barrier, which only passes the wait on. */
export type Step = {
  readonly after: readonly number[];
  readonly work?: { readonly kind: Kind; readonly entry: number };
};

export type Finding = {
  readonly level: "fail" | "warn";
  readonly rule: string;
  readonly address: string | undefined;
  readonly place: string | undefined;
  readonly message: string;
};

export type Content = {
  readonly headline: string;
  /** Short facts for the top of the page. */
  readonly facts: readonly string[];
  readonly isPartial: boolean;
  readonly entries: readonly Entry[];
  readonly steps: readonly Step[];
  readonly guard: {
    readonly passed: boolean;
    readonly counts: string;
    readonly findings: readonly Finding[];
    readonly unchecked: readonly string[];
  };
  /** The rest of the plan's text: outputs, drift and explanations. */
  readonly sections: readonly { readonly title: string; readonly lines: readonly Line[] }[];
};
