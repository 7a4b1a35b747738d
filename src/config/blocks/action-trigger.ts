import { failure } from "../../base/diagnostic.ts";
import { readBody } from "../../language/syntax/body.ts";
import { asKeyword, asNative } from "../../language/syntax/static.ts";
import type { Expression, SyntaxBlock } from "../../language/syntax/tree.ts";
import { type ActionReference, type ActionTrigger, TRIGGER_EVENTS, type TriggerEvent } from "../module.ts";
import { stepsOf } from "../steps.ts";
import { listOf } from "./arguments.ts";

function eventsOf(written: readonly Expression[]): TriggerEvent[] {
  const events: TriggerEvent[] = [];
  for (const expression of written) {
    const keyword = asKeyword(expression);
    const event = TRIGGER_EVENTS.find((one) => one === keyword);
    if (!event) {
      throw failure(
        { code: "invalid-event-value", summary: `Invalid "event" value ${keyword ?? ""}`.trim() },
        `An event is one of these, without quotes: ${TRIGGER_EVENTS.join(", ")}.`,
        expression.range,
      );
    }
    if (events.includes(event))
      throw failure(
        { code: "duplicate-event", summary: `Duplicate "${event}" event` },
        "List it once.",
        expression.range,
      );
    events.push(event);
  }
  return events;
}

const isPlainKey = (key: Expression): boolean =>
  key.kind === "string" || key.kind === "number" || ["count.index", "each.key"].includes(stepsOf(key)?.join(".") ?? "");

function actionOf(written: Expression): ActionReference {
  const at = written.range;
  const [root, type, name, key, extra] = stepsOf(asNative(written)) ?? [];
  if (root !== undefined && root !== "action")
    throw failure("invalid-action-argument-inside-action-triggers", "Only this module's actions can be listed.", at);
  if (typeof type !== "string" || typeof name !== "string" || typeof key === "string" || extra !== undefined)
    throw failure("invalid-action-expression", "Name one instance, as in action.TYPE.NAME or action.TYPE.NAME[0].", at);
  if (key && !isPlainKey(key))
    throw failure("invalid-index-expression", "A key here is a constant, count.index or each.key.", key.range);
  return { name: `action.${type}.${name}`, key, at };
}

export function readActionTrigger({ body, header }: SyntaxBlock): ActionTrigger {
  const { attributes } = readBody(body, { required: ["events", "actions"], attributes: ["condition"] });
  const events = eventsOf(listOf(attributes.get("events")));
  const actions = listOf(attributes.get("actions")).map(actionOf);
  if (events.length === 0) throw failure("no-events-specified", "List at least one event.", header);
  if (actions.length === 0) throw failure("no-actions-specified", "List at least one action.", header);
  return { events, actions, condition: attributes.get("condition")?.expression, at: header };
}
