import { type Diagnostic, warning } from "../diagnostics/diagnostic.ts";
import type { DoubtfulCreate } from "./state.ts";

const MAX_SHOWN_LENGTH = 400;

/** What every plan says of a create in doubt, until it is imported, created again or dismissed. */
export function doubtWarning({ address: { id }, planned, began }: DoubtfulCreate): Diagnostic {
  const values =
    planned.length > MAX_SHOWN_LENGTH ? `${planned.slice(0, MAX_SHOWN_LENGTH).toWellFormed()}...` : planned;
  const paragraphs = [
    `A run began to create ${id} at ${began}, and ended before the provider answered. The object may exist, and creating it again could leave a copy that nothing manages. It was planned as:`,
    `  ${values}`,
    "If it exists, adopt it:",
    `  import {\n    to = ${id}\n    id = "THE OBJECT'S ID"\n  }`,
    "If it does not, apply as usual, or dismiss this warning:",
    `  plumb state recover -dismiss '${id.replaceAll("'", "'\\''")}'`,
  ];
  return { ...warning(`A create of ${id} is in doubt`, paragraphs.join("\n\n")), code: "create-in-doubt", address: id };
}
