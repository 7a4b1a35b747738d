import type { Diagnostic } from "../base/diagnostic.ts";
import { compareText } from "./values/text.ts";

/** An order that does not depend on which provider answered first. */
export const bySourcePosition = (a: Diagnostic, b: Diagnostic): number =>
  compareText(a.at?.file.name ?? "", b.at?.file.name ?? "") ||
  (a.at?.start ?? 0) - (b.at?.start ?? 0) ||
  compareText(a.address ?? "", b.address ?? "");
