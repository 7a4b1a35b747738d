// What the audit log says of a run. It holds addresses and actions, and never a value.
import { alsoMovedJson } from "../../../core/plan/json/extension.ts";
import type { ApplyOutcome } from "../../../core/plan/outcome.ts";
import { addressesFor, dependentsIn, hasEffect, omittedId, type Plan } from "../../../core/plan/plan.ts";
import type { AuditLineJson } from "../../../formats/audit-log.ts";
import { editsBetween } from "../../../state/edits.ts";
import type { State } from "../../../state/state.ts";
import type { Finding } from "../finding.ts";
import type { GuardReport } from "../guard.ts";
import { summaryActionOf } from "../normalized-plan.ts";
import type { Incident } from "../waivers.ts";
import type { AuditEvent } from "./log.ts";

type Details = Omit<AuditEvent, "command">;

export const ofPlan = ({
  basis,
  mode,
  selection,
  omissions,
  replace,
  changes,
  drift,
  prior,
  invocations = [],
}: Plan): Details => ({
  plan_commit: basis.commit ?? null,
  workspace: basis.workspace,
  mode,
  targets: addressesFor(selection, "target"),
  excludes: addressesFor(selection, "exclude"),
  only: addressesFor(selection, "only"),
  dependents: dependentsIn(selection) ?? [],
  deferred: omissions.filter(({ reason }) => reason === "deferred").map(omittedId),
  replace,
  addresses: mode === "refresh-only" ? drift.map(({ address }) => address.id) : [],
  planned: [
    ...changes.filter(hasEffect).map(({ address, deposed, action, importing, movedFrom }) => ({
      address: address.id,
      deposed,
      action,
      importing: importing && (true as const),
      moved_from: movedFrom?.id,
    })),
    ...alsoMovedJson({ omissions }).map(({ address, previous_address }) => ({
      address,
      action: "no-op" as const,
      moved_from: previous_address,
    })),
    ...invocations.map(({ address }) => ({ address: address.id, action: "invoke" as const })),
  ],
  secretKeys: prior.notes.secretKeys,
});

/** For a plan that is at hand only as guard read it, as another engine's is. */
export const ofReport = ({ plan, mode, redact }: GuardReport): Details => ({
  mode,
  planned: [
    ...plan.changes.filter(summaryActionOf).map(({ address, deposed, actions, importing, previous }) => ({
      address: redact(address.id),
      deposed,
      action: actions.join("-then-") as AuditLineJson["planned"][number]["action"],
      importing: importing || undefined,
      moved_from: previous && redact(previous.id),
    })),
    ...plan.invocations.map(({ address }) => ({ address: redact(address.id), action: "invoke" as const })),
  ],
});

export const ofFindings = (findings: readonly Finding[], { incident, allow = [] }: Incident): Details => ({
  reason: incident ?? null,
  allowed: allow,
  findings: findings.map(({ rule, level, address = null, waived }) => ({ rule, level, address, waived })),
});

export const ofOutcome = ({ operations }: ApplyOutcome): Details => ({
  done: operations.map(({ address, deposed, kind, status }) => ({
    address: address.id,
    deposed,
    action: kind,
    status,
  })),
});

export const ofEdit = (before: State, after: State): Details => ({
  addresses: editsBetween(before, after).flatMap((edit) =>
    edit.kind === "put" ? edit.instance.address.id : edit.kind === "drop" ? edit.address.id : [],
  ),
  secretKeys: new Set([...(before.notes.secretKeys ?? []), ...(after.notes.secretKeys ?? [])]),
});
