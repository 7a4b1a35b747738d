import type { ProgressCount } from "../core/plan/progress-count.ts";
import { duration, type StartEvent, subjectOf } from "./progress.ts";
import { counted } from "./prose.ts";
import type { Style } from "./style.ts";

/** The progress of a run at one moment. Times are in milliseconds, and `running` has the oldest first. */
export type ProgressSnapshot = ProgressCount & {
  readonly elapsed: number;
  readonly failed: number;
  readonly running: readonly { readonly event: StartEvent; readonly elapsed: number }[];
};

const BAR_WIDTH = 20;
const NARROWEST_WITH_BAR = 76;
const MOST_LINES = 12;

const DOING = {
  refresh: "refreshing",
  import: "importing",
  read: "reading",
  create: "creating",
  update: "modifying",
  delete: "destroying",
  open: "opening",
  renew: "renewing",
  close: "closing",
  invoke: "invoking",
} as const;

function bar(share: number, style: Style): string {
  const filled = Math.floor(Math.min(share, 1) * BAR_WIDTH);
  return style.green("━".repeat(filled)) + style.grey("─".repeat(BAR_WIDTH - filled));
}

function headline({ stage, done, total, failed, elapsed }: ProgressSnapshot, style: Style): string {
  const count = total ? `${done} of ${total}` : done > 0 ? String(done) : "";
  return [
    style.bold(stage === "plan" ? "Planning" : "Applying"),
    total && style.width >= NARROWEST_WITH_BAR ? bar(done / total, style) : "",
    count && `${count} ${stage === "plan" ? "refreshed" : "done"}`,
    failed > 0 ? style.red(`${failed} failed`) : "",
    style.grey(duration(elapsed)),
  ]
    .filter(Boolean)
    .join("  ");
}

/** Cuts from the start, since the end of an address is its most specific part. */
function shortened(text: string, width: number): string {
  const characters = [...text];
  return characters.length <= width ? text : `…${characters.slice(1 - Math.max(width, 2)).join("")}`;
}

/** Prints the live footer below the output of a run, for a terminal that has this many rows. */
export function printLiveFooter(snapshot: ProgressSnapshot, rows: number, style: Style): string[] {
  const room = Math.max(Math.min(MOST_LINES, rows - 2) - 1, 1);
  const { running } = snapshot;
  const shown = running.length > room ? running.slice(0, room - 1) : running;
  const lines = shown.map(({ event, elapsed }) => {
    const start = `${duration(elapsed).padStart(8)}  ${DOING[event.activity].padEnd(10)}  `;
    return style.grey(start) + shortened(subjectOf(event), style.width - start.length - 1);
  });
  const hidden = running.length - shown.length;
  const rest = hidden > 0 ? [style.grey(`${" ".repeat(10)}and ${counted(hidden, "other")}`)] : [];
  return [headline(snapshot, style), ...lines, ...rest];
}
