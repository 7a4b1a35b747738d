export type Edit = "none" | "create" | "update" | "delete";

export type Line = { readonly edit: Edit; readonly text: string };

/** One block of a type. `label` is its key in a map of blocks. */
export type BlockEntry = { readonly diff: Diff; readonly label?: string };

/**
 * What changes in one value, with nothing left to look up. `forces` says that the change forces a replacement.
 * `nested` tells the nested attributes of a schema from plain values, which are laid out differently.
 */
export type Diff = { readonly edit: Edit; readonly forces: boolean } & (
  | { readonly kind: "literal"; readonly before: string; readonly after: string }
  | { readonly kind: "heredoc"; readonly lines: readonly Line[] }
  | { readonly kind: "json"; readonly content: Diff }
  /** The two sides are too unlike to compare, so one is deleted and the other created. */
  | { readonly kind: "swap"; readonly before: Diff; readonly after: Diff }
  | { readonly kind: "unknown"; readonly before: Diff | undefined }
  /** Holds nothing of the value, so printing cannot leak it. */
  | { readonly kind: "sensitive"; readonly turn: Turn | undefined }
  | { readonly kind: "write-only" }
  | { readonly kind: "list" | "set"; readonly nested: boolean; readonly items: readonly Diff[] }
  | { readonly kind: "map" | "object"; readonly nested: boolean; readonly entries: ReadonlyMap<string, Diff> }
  | {
      readonly kind: "block";
      readonly attributes: ReadonlyMap<string, Diff>;
      readonly blocks: ReadonlyMap<string, readonly BlockEntry[]>;
    }
);

/** A value becomes sensitive, or ceases to be. */
export type Turn = { readonly toSensitive: boolean; readonly sameValue: boolean };

export type DiffOf<Kind extends Diff["kind"]> = Diff & { readonly kind: Kind };

/** The edit of a container: its own, unless a part does something else. */
export function editOfWhole(own: Edit, parts: Iterable<Diff>): Edit {
  for (const { edit } of parts) if (edit !== "none" && edit !== own) return "update";
  return own;
}
