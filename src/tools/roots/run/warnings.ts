// The warnings of a root's plan. plumb's own plans hold them. Another engine's are read from what it printed.
import { groupBy } from "../../../base/maps.ts";
import type { RootResult, RootWarning } from "../../../formats/roots-results.ts";
import { SECRET, stringValue } from "../../../language/values/value.ts";
import { concealmentOf } from "../../guard/contract/concealment.ts";
import type { GuardReport } from "../../guard/guard.ts";

const MOST_ALIKE = 10;

/** Takes only the first paragraph of each detail, since nothing marks where it ends and a plan's values may follow. */
export function printedWarnings(output: string): RootWarning[] {
  return output
    .split(/^Warning: /m)
    .slice(1)
    .map((text) => {
      const [summary = "", ...paragraphs] = text.split(/\r?\n\r?\n/);
      const excerpt = paragraphs.find((one, at) => at === 0 && /^ {2}(with|on) /.test(one)) ?? "";
      const [, file, line] = /^ {2}on (.+?) line (\d+)/m.exec(excerpt) ?? [];
      return {
        summary: summary.trim(),
        detail: paragraphs[excerpt ? 1 : 0]?.trim() ?? "",
        address: /^ {2}with (.+),$/m.exec(excerpt)?.[1],
        place: file && `${file}:${line}`,
      };
    });
}

/** For a report: without secrets or repeats, and with only the first few of a kind. */
export function shownWarnings(warnings: readonly RootWarning[], { plan, redact }: GuardReport): RootResult["warnings"] {
  if (warnings.length === 0) return undefined;
  const hide = concealmentOf(plan);
  // Concealment also knows the digests of secrets, but not where in a text they stand.
  const shown = (text: string): string => {
    const redacted = redact(text);
    return hide.value(stringValue(redacted)).marks & SECRET ? "(sensitive value)" : redacted;
  };
  const distinct = new Map(warnings.map((one) => [JSON.stringify(one), one]));
  return [...groupBy(distinct.values(), ({ summary }) => summary).values()].flatMap((alike) =>
    alike.slice(0, MOST_ALIKE).map(({ code, summary, detail, address, place }, at) => {
      const more = at === MOST_ALIKE - 1 ? alike.length - MOST_ALIKE : 0;
      return {
        code,
        summary: shown(summary),
        detail: shown(detail) + (more > 0 ? `\n(and ${more} more like it)` : ""),
        address: address && redact(hide.address(address)),
        place,
      };
    }),
  );
}

/** Drops the warning that asked for the apply which has now been made. */
export function onceRecorded(result: RootResult): RootResult {
  const warnings = result.warnings?.filter(({ code }) => code !== "destroy-setting-is-not-recorded");
  return { ...result, warnings: warnings?.length ? warnings : undefined };
}
