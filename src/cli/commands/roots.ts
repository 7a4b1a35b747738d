import { failure } from "../../diagnostics/diagnostic.ts";
import { impactSince } from "../../roots/affected.ts";
import { auditRoots } from "../../roots/audit.ts";
import { openRepository, type Repository } from "../../roots/repository.ts";
import { type Step, stepsOf } from "../../roots/selection.ts";
import { jobsInWaves } from "../../roots/waves.ts";
import { printWarnings } from "../../views/diagnostics.ts";
import { printGithubOutputs, printGitlabPipeline } from "../../views/roots/ci.ts";
import * as listing from "../../views/roots/listing.ts";
import { defineCommand, type Session } from "../command.ts";
import { flag, type Parsed } from "../flags.ts";

const DEFAULT_WAVES = 4;
/** A pipeline plans in each job and then applies in each, and twice this is within GitHub's limit. */
const DEFAULT_JOBS = 100;
const GITHUB_MOST_JOBS = 256;

export const baseFlags = {
  base: flag.text("REF", "The roots that are affected by what has changed since this branch or commit"),
  everyCommit: flag.boolean("With -base, also count what a commit changed and a later one changed back"),
};

const listingFlags = {
  format: flag.choice(["text", "json", "github", "gitlab"], "The form of the list, or the CI system to make jobs for"),
  maxJobs: flag.count(`Share the roots among at most this many jobs (default ${DEFAULT_JOBS})`),
  maxWaves: flag.count(`Make at most this many waves of jobs (default ${DEFAULT_WAVES})`),
};

/** Standard output is for the list or the report alone. */
export async function repositoryOf({ directory, env, terminal, style }: Session): Promise<Repository> {
  const repository = await openRepository(directory, env);
  terminal.err(printWarnings(repository.warnings, style));
  return repository;
}

/** Undefined unless a CI system's format is asked for. */
function printJobs(steps: readonly Step[], { flags }: Parsed<typeof listingFlags>): string | undefined {
  const { format, maxJobs: jobs = DEFAULT_JOBS, maxWaves: waves = DEFAULT_WAVES } = flags;
  if (format === "gitlab") return printGitlabPipeline(jobsInWaves(steps, { jobs, waves }));
  if (format !== "github") return undefined;
  if (Math.max(jobs, waves) > GITHUB_MOST_JOBS)
    throw failure("Too many jobs", `GitHub runs at most ${GITHUB_MOST_JOBS} jobs of a matrix.`);
  return printGithubOutputs(jobsInWaves(steps, { jobs, waves }), waves);
}

export const rootsListCommand = defineCommand({
  name: "roots list",
  summary: "List the repository's root modules, in order",
  flags: listingFlags,
  async run(context) {
    const { flags, terminal, style } = context;
    const repository = await repositoryOf(context);
    const steps = stepsOf(repository, repository.roots.keys());
    const print = flags.format === "json" ? listing.printRootsJson : listing.printRoots;
    terminal.out(printJobs(steps, context) ?? print(steps, style));
    return 0;
  },
});

export const rootsAffectedCommand = defineCommand({
  name: "roots affected",
  summary: "List the roots that a change touches, and why",
  details: "Compares the files as they are now with the commit at which HEAD's history left that of -base.",
  flags: { ...baseFlags, ...listingFlags },
  async run(context) {
    const { flags, terminal, style } = context;
    if (!flags.base)
      throw failure("Missing -base option", "Name the branch or commit to compare with, as in -base=main.");
    const repository = await repositoryOf(context);
    const impact = await impactSince(repository, flags.base, flags.everyCommit);
    const steps = stepsOf(
      repository,
      impact.affected.map(({ name }) => name),
    );
    const jobs = printJobs(steps, context);
    if (jobs) terminal.err(impact.deleted.map((root) => listing.printDeleted(root, style)).join(""));
    terminal.out(
      jobs ?? (flags.format === "json" ? listing.printImpactJson(impact, steps) : listing.printImpact(impact, style)),
    );
    return 0;
  },
});

export const rootsAuditCommand = defineCommand({
  name: "roots audit",
  summary: "Rank the roots by how exposed they are to known faults of engines",
  flags: { format: flag.choice(["text", "json"], "The form of the report (default text)") },
  async run(context) {
    const audits = await auditRoots(await repositoryOf(context));
    const print = context.flags.format === "json" ? listing.printAuditJson : listing.printAudit;
    context.terminal.out(print(audits, context.style));
    return 0;
  },
});
