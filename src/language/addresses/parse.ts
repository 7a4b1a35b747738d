import { diagnosticsOf, type Failure, failure, Problems } from "../../base/diagnostic.ts";
import type { Range } from "../../base/source.ts";
import { parseExpression } from "../syntax/parse.ts";
import type { Traversal, TraversalStep } from "../syntax/tree.ts";
import { normalizeText } from "../values/text.ts";
import {
  type Address,
  addressOf,
  blockOf,
  childInstance,
  type Key,
  type ModuleInstance,
  moduleInstance,
  rootInstance,
} from "./address.ts";
import type { CallStep, Pattern } from "./pattern.ts";

const EXAMPLES = 'Addresses look like aws_vpc.main, aws_subnet.zone["a"], data.aws_ami.base or module.network.';

const invalid = (what: string, at: Range): Failure => failure("invalid-address", `${what} ${EXAMPLES}`, at);

/** The instance key that a step spells, or undefined if it spells none. */
export function keyOfStep(step: TraversalStep | undefined): Exclude<Key, null> | undefined {
  if (step?.kind === "string") return normalizeText(step.key);
  if (step?.kind === "number" && Number.isSafeInteger(Number(step.text))) return Number(step.text);
  return undefined;
}

/** `action` starts the name of an action only where one is `wanted`. Anywhere else it could be a type of resource. */
export function patternOf({ root, steps, range }: Traversal, wanted?: "action"): Pattern {
  const rest: TraversalStep[] = [{ kind: "attribute", name: root, range }, ...steps];
  const startsWith = (word: string): boolean => rest[0]?.kind === "attribute" && rest[0].name === word;
  const name = (what: string): string => {
    const step = rest.shift();
    if (step?.kind !== "attribute") throw invalid(`This address lacks ${what}.`, range);
    return step.name;
  };
  const key = (): Key => {
    const found = keyOfStep(rest[0]);
    if (found === undefined) return null;
    rest.shift();
    return found;
  };

  const calls: CallStep[] = [];
  while (startsWith("module")) {
    rest.shift();
    calls.push({ name: name("a module name"), key: key() });
  }
  if (rest.length === 0) return { calls };
  const mode = (wanted ? [wanted] : (["data", "ephemeral"] as const)).find(startsWith) ?? "managed";
  if (mode !== "managed" || startsWith("resource")) rest.shift();
  const resource = { mode, type: name("a resource type"), name: name("a resource name"), key: key() } as const;
  if (rest.length > 0) throw invalid("Nothing may follow the resource and its key.", range);
  return { calls, resource };
}

/** Parses text from a command line or a stored file. The failure has no range, and quotes the text instead. */
export function parsePattern(text: string, wanted?: "action"): Pattern {
  try {
    const expression = parseExpression({ name: "<address>", text });
    if (expression.kind === "traversal") return patternOf(expression, wanted);
  } catch (caught) {
    diagnosticsOf(caught);
  }
  const hint = /\[[^"\d]/.test(text)
    ? " A string key needs its double quotes, which a shell removes unless quoted."
    : "";
  throw failure("invalid-address", `${JSON.stringify(text)} is not an address. ${EXAMPLES}${hint}`);
}

export const instanceOfCalls = (calls: readonly CallStep[]): ModuleInstance =>
  moduleInstance(
    calls.map(({ name }) => name),
    calls.map(({ key }) => key),
  );

/** The one instance that a pattern spells, taking a missing key to mean "no key". */
export function addressOfPattern({ calls, resource }: Pattern): Address | undefined {
  if (!resource) return undefined;
  const module = instanceOfCalls(calls);
  return addressOf(blockOf(module.path, resource.mode, resource.type, resource.name), module, resource.key);
}

export function parseAddress(text: string): Address {
  const address = addressOfPattern(parsePattern(text));
  if (!address) throw failure("invalid-address", `${text} names a module, and a resource instance is needed here.`);
  return address;
}

/** An action, or one instance of it. */
export function parseActionAddress(text: string): Address {
  const pattern = new Problems().attempt(() => parsePattern(text, "action"));
  const address = pattern && addressOfPattern(pattern);
  if (address?.block.mode === "action") return address;
  const examples = 'action.aws_lambda_invoke.warm or module.app.action.local_command.run["a"]';
  throw failure("invalid-address", `${JSON.stringify(text)} is not the address of an action, such as ${examples}.`);
}

const PLAIN_CALL = /(?:^|\.)module\.([A-Za-z_][\w-]*)(?:\[(\d{1,9})\]|\["([\w .:/-]*)"\])?/gy;

/** A state has a module's address for each of its instances. Those without escapes are read without the parser. */
function plainModuleInstance(text: string): ModuleInstance | undefined {
  let module = rootInstance;
  for (const call of text.matchAll(PLAIN_CALL)) {
    module = childInstance(module, call[1] ?? "", call[2] === undefined ? (call[3] ?? null) : Number(call[2]));
  }
  return module.id === text ? module : undefined;
}

export function parseModuleInstance(text: string): ModuleInstance {
  const plain = plainModuleInstance(text);
  if (plain) return plain;
  const { calls, resource } = parsePattern(text);
  if (resource) throw failure("invalid-address", `${text} names a resource, and a module is needed here.`);
  return instanceOfCalls(calls);
}
