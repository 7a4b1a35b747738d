import { readFileSync } from "node:fs";
import type { Planned } from "../engine/planning.ts";
import { printPage } from "../views/page/document.ts";
import { contentOf } from "../views/page/gather.ts";
import type { Session } from "./command.ts";

/** The build puts these beside the bundle. */
const asset = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8");

/** A plan as a page, with the findings that `plumb guard` would give here. */
export async function pageOf(planned: Planned, { workspace, signal }: Session): Promise<string> {
  const report = await workspace.guard(planned, { signal });
  return printPage(contentOf(planned, report), { script: asset("page.js"), style: asset("page.css") });
}
