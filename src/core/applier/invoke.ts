import { type Diagnostic, diagnosticsOf, error, Failure, failure, hasCode, present } from "../../base/diagnostic.ts";
import { resourceId } from "../../language/addresses/address.ts";
import { reveal, type Value } from "../../language/values/value.ts";
import { errorsOfReply, withSecrets } from "../../providers/lifecycle/problems.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import { marked } from "../../providers/lifecycle/stored.ts";
import { resultViolations } from "../../providers/rules/result-violations.ts";
import { redactorOf } from "../../secrets/redactor.ts";
import { type Invocation, invocationName } from "../plan/plan.ts";
import { type ActionInstance, actionElements, actionInstance, keptConfig } from "../scope/action.ts";
import { validConfig } from "../scope/instance.ts";
import type { ApplyContext } from "./context.ts";
import { requirePlannedKeys } from "./declared.ts";

/** Finds the instance that an invocation runs, and evaluates all that it refers to. */
export async function declaredAction(context: ApplyContext, { address }: Invocation): Promise<ActionInstance> {
  const { scope } = context;
  const node = present(scope.run.configuration.graph.actions.get(address.block.id), address.block.id);
  const frame = await scope.frameOf(address.module);
  const element = (await actionElements(scope, node, frame)).get(address.key);
  if (!element) {
    const expansion = await scope.expand(node, frame, node.action.repetition);
    requirePlannedKeys(context, resourceId(address.block, address.module), expansion);
  }
  return actionInstance(node, frame, present(element, address.id));
}

function requireAsPlanned(invocation: Invocation, { schema }: ResourceClient, config: Value): void {
  const violations = resultViolations(schema.block, invocation.config, keptConfig(schema.block, config));
  if (!config.whollyKnown) violations.push("a part of it is still not known");
  if (violations.length === 0) return;
  const detail =
    `With its final values, ${invocationName(invocation)} would not be what the plan showed, so it was not invoked:\n` +
    `  ${violations.join("\n  ")}`;
  throw failure("action-configuration-differs-from-the-plan", detail);
}

const textOf = ({ summary, detail }: Diagnostic): string => [summary, detail].filter(Boolean).join(": ");

/** Gives the provider's errors. If no answer comes, the journal keeps the action as started. */
async function call(
  { actions, progress, stopSignal }: ApplyContext,
  invocation: Invocation,
  { provider, type, schema, diagnosticContext }: ResourceClient,
  config: Value,
): Promise<readonly Diagnostic[]> {
  const { address, trigger } = invocation;
  const secrets = marked(schema.block, config);
  const redact = redactorOf([secrets]);
  const reply = await provider.invoke(type, reveal(config), (message) =>
    progress.emit({ kind: "action-output", address, trigger, line: redact(message) }),
  );
  const errors = errorsOfReply(reply, withSecrets(diagnosticContext, secrets));
  if (errors.length === 0) await actions.succeeded(invocation);
  // `Stop` may have cut off only the wait for something that the service still carries out.
  else if (!stopSignal?.aborted) await actions.undone(invocation, "failed").catch(diagnosticsOf);
  return errors.map((one) => ({ ...one, ...error("error-when-invoking-action", textOf(one), one.at) }));
}

/** A provider that is told to stop may end the call without a result, which is no fault of its own. */
const stopped = (invocation: Invocation): Diagnostic =>
  error(
    "operation-cancelled",
    `The run was stopped during ${invocationName(invocation)}. It may have run in full, or in part.`,
  );

export async function invoke(
  context: ApplyContext,
  invocation: Invocation,
  instance: ActionInstance,
  client: ResourceClient,
): Promise<void> {
  const { scope, actions, progress, stopSignal } = context;
  const config = await validConfig(scope, instance, client);
  requireAsPlanned(invocation, client, config);
  await actions.started(invocation);
  if (stopSignal?.aborted) {
    await actions.undone(invocation, "owed");
    throw failure("operation-cancelled", "The run was stopped before the provider was asked to invoke this action.");
  }
  const subject = {
    address: invocation.address,
    trigger: invocation.trigger,
    activity: "invoke",
    label: undefined,
  } as const;
  progress.emit({ kind: "started", ...subject });
  const errors = await call(context, invocation, client, config).catch((caught) =>
    diagnosticsOf(caught).map((one) =>
      stopSignal?.aborted && hasCode(one, "plugin-did-not-respond") ? stopped(invocation) : one,
    ),
  );
  const failed = errors.length > 0;
  progress.emit({ kind: "finished", ...subject, failed, error: errors.map(({ detail }) => detail).join("\n") });
  if (failed) throw new Failure(errors);
}
