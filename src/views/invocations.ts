import { groupBy } from "../base/maps.ts";
import { isBefore } from "../config/module.ts";
import type { Invocation, Plan } from "../core/plan/plan.ts";
import { nullValue } from "../language/values/value.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import { diffBlock } from "./diff/blocks.ts";
import { printDiff } from "./diff/print.ts";
import { blockHeader } from "./resource-change.ts";
import type { Style } from "./style.ts";

function printInvocation({ address, provider, config }: Invocation, schemas: SchemaLookup, style: Style): string {
  const { block } = schemas.resource(provider.source, address.block);
  const diff = diffBlock({ before: nullValue(config.type), after: config }, block);
  const body = printDiff(diff, { style, symbols: false, showUnchanged: true, depth: 0, nullArrow: false });
  // Terraform indents the empty lines too.
  const indented = body === "{}" ? "" : `        config ${body.replaceAll("\n", "\n        ")}\n`;
  return `    ${blockHeader(address)} {\n${indented}    }\n`;
}

/** Gives a function that prints what follows the change of an instance: the actions that it triggers. */
export function triggeredPrinter(
  { invocations = [] }: Plan,
  schemas: SchemaLookup,
  style: Style,
): (id: string) => string {
  const groups = groupBy(invocations, ({ trigger }) =>
    trigger ? `${isBefore(trigger.event) ? "before" : "after"} ${trigger.resource.id}` : "",
  );
  const print = (side: string, id: string): string => {
    const blocks = groups.get(`${side} ${id}`)?.map((one) => printInvocation(one, schemas, style));
    return blocks
      ? `\n    ${style.bold(`# Actions to be invoked ${side} this change in order:`)}\n${blocks.join("")}\n`
      : "";
  };
  return (id) => print("before", id) + print("after", id);
}

/** The actions that `-invoke` asks for. */
export function printRequestedInvocations({ invocations = [] }: Plan, schemas: SchemaLookup, style: Style): string {
  const entries = invocations
    .filter(({ trigger }) => !trigger)
    .map((one) => `\n  # ${style.bold(one.address.id)} will be invoked\n${printInvocation(one, schemas, style)}`);
  return entries.length > 0 ? `\nplumb will invoke the following action(s):\n${entries.join("")}\n` : "";
}

/** Each invocation under a line that says when it runs, for a reader who does not see them beside the changes. */
export const printAllInvocations = ({ invocations = [] }: Plan, schemas: SchemaLookup, style: Style): string =>
  invocations
    .map((one) => {
      const when = one.trigger ? `${one.trigger.event} of ${one.trigger.resource.id}` : "-invoke";
      return `  # ${style.bold(one.address.id)} (${when})\n${printInvocation(one, schemas, style)}`;
    })
    .join("\n");
