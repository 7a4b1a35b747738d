import { readFileSync } from "node:fs";
import type { Planned } from "../engine/workspace.ts";
import { plannedJson } from "../guard/gate.ts";
import { guard, guardedPlan } from "../guard/guard.ts";
import { DEFAULT_GUARD, readSettings } from "../guard/settings.ts";
import { printPage } from "../views/page/document.ts";
import { contentOf } from "../views/page/gather.ts";
import type { Host } from "./command.ts";

/** The build puts these beside the bundle. */
const asset = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8");

/** A plan as a page, with the findings that `plumb guard` would give here. */
export async function pageOf(planned: Planned, { directory, env, signal }: Host): Promise<string> {
  const settings = readSettings(directory).guard ?? DEFAULT_GUARD;
  const subject = guardedPlan(planned.plan, async () => plannedJson(planned));
  const report = await guard(subject, { directory, env, signal, settings });
  return printPage(contentOf(planned, report), { script: asset("page.js"), style: asset("page.css") });
}
