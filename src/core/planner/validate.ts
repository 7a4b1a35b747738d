import { placeholderExpansion } from "../../config/expansion.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import { isEmptyProviderBlock } from "../../config/providers.ts";
import { checkRemoved } from "../../config/removed.ts";
import { moduleInstance } from "../../language/addresses/address.ts";
import { EPHEMERAL, reveal, unknownValue, type Value, withMarks } from "../../language/values/value.ts";
import { checkReply, withSecrets } from "../../providers/lifecycle/problems.ts";
import { marked } from "../../providers/lifecycle/stored.ts";
import { actionInstance } from "../scope/action.ts";
import { diagnosticContextFor, providerRepetition } from "../scope/configured-providers.ts";
import { decodeBody } from "../scope/decode.ts";
import { detachedFrame, type ModuleFrame } from "../scope/frame.ts";
import { instancesOf, placeWithSelf, testPostconditions, testPreconditions, validConfig } from "../scope/instance.ts";
import { provisionerConfig } from "../scope/provisioner.ts";
import type { Run } from "../scope/run.ts";
import { all, Scope } from "../scope/scope.ts";
import { unknownObject } from "../scope/stored-values.ts";
import { warnOfDeprecatedUses } from "./deprecated-values.ts";
import { importKeyOf } from "./imports.ts";
import { checkMoves } from "./move-statements.ts";
import {
  checkConstant,
  checkIgnoredPaths,
  checkImport,
  checkReferences,
  warnOfDeprecatedInput,
} from "./static-checks.ts";
import { checkTriggers } from "./triggers.ts";

async function validateResource(scope: Scope, node: NodeOf<"resource">, frame: ModuleFrame): Promise<Value> {
  const { run } = scope;
  const { source } = node.provider.ref;
  const schema = run.providers.resource(source, node.block);
  checkIgnoredPaths(node, schema.block, run.warn);
  checkTriggers(run, node);
  for (const instance of await instancesOf(scope, node, frame)) {
    const diagnosticContext = diagnosticContextFor(scope, node.id, schema.block, node.resource);
    const self = unknownObject(run, instance);
    const earlier = await testPreconditions(scope, instance);
    await scope.limited(instance.address, () =>
      validConfig(scope, instance, { provider: run.providers.any(source), schema, diagnosticContext }),
    );
    await testPostconditions(scope, instance, self, earlier);
    for (const provisioner of node.resource.provisioners) {
      await provisionerConfig(scope, provisioner, placeWithSelf(instance, self));
    }
  }
  return withMarks(unknownValue(), node.block.mode === "ephemeral" ? EPHEMERAL : 0);
}

async function validateAction(scope: Scope, node: NodeOf<"action">, frame: ModuleFrame): Promise<void> {
  const { providers } = scope.run;
  const { source } = node.provider.ref;
  const schema = providers.resource(source, node.block);
  const diagnosticContext = diagnosticContextFor(scope, node.id, schema.block, node.action);
  for (const element of (await scope.expand(node, frame, node.action.repetition)).elements) {
    const instance = actionInstance(node, frame, element);
    await scope.limited(instance.address, () =>
      validConfig(scope, instance, { provider: providers.any(source), schema, diagnosticContext }),
    );
  }
}

async function validateProvider(
  scope: Scope,
  node: NodeOf<"provider">,
  frame: ModuleFrame,
  asks: boolean,
): Promise<void> {
  const { block, ref, id } = node;
  // An empty block may stand in for a configuration that a caller passes, or that comes from the environment.
  if (!block || isEmptyProviderBlock(block)) return;
  const { providers } = scope.run;
  const schema = providers.provider(ref.source).configuration;
  const [element] = (await scope.expand(node, frame, providerRepetition(node))).elements;
  const config = await scope.evaluate({ frame, element }, (context) => decodeBody(block.body, schema, context));
  const diagnosticContext = withSecrets(diagnosticContextFor(scope, id, schema, block), marked(schema, config));
  if (asks) checkReply(await providers.any(ref.source).validateConfiguration(reveal(config)), diagnosticContext);
}

/** Outside a plan the target may be missing, since `-generate-config-out` has yet to write it. */
async function validateImport(
  scope: Scope,
  node: NodeOf<"import">,
  frame: ModuleFrame,
  isPlan: boolean,
): Promise<void> {
  const { configuration, providers } = scope.run;
  const target = configuration.graph.resources.get(node.block.id);
  if (target || isPlan || node.block.module.length > 0) checkImport(configuration, node);
  const { forEach, by } = node.import;
  const [element] = (await scope.expand(node, frame, forEach && { kind: "for_each", expression: forEach })).elements;
  if (!target || !element) return;
  const key = await scope.value(by.expression, { frame, element });
  if (key.whollyKnown && !key.deepMarks)
    importKeyOf({ node, by: key }, providers.resource(target.provider.ref.source, node.block));
}

/** A `removed` block is no node of the graph, since its provisioners can refer only to the object that is deleted. */
async function validateRemovedProvisioners(scope: Scope): Promise<void> {
  const [element] = placeholderExpansion("for_each").elements;
  for (const tree of scope.run.configuration.trees.values()) {
    for (const provisioner of tree.module.removed.flatMap(({ provisioners }) => provisioners)) {
      const frame = detachedFrame(tree, moduleInstance(tree.path, []));
      await scope.attempt(() =>
        provisionerConfig(scope, provisioner, { frame, element, self: { value: unknownValue() } }),
      );
    }
  }
}

export type ValidateOptions = {
  /** False in a plan, which has each provider validate its real configuration, and that call is too slow to make twice. */
  readonly asksProviders: boolean;
};

/** Finds the mistakes that no variable and no state could mend, in every block, whether or not it has instances. */
export async function validate(run: Run, { asksProviders }: ValidateOptions): Promise<void> {
  const { configuration } = run;
  const visit = async (node: GraphNode, frame: ModuleFrame): Promise<void> => {
    checkReferences(run, node);
    warnOfDeprecatedUses(run, node);
    if (node.kind === "provider") await validateProvider(scope, node, frame, asksProviders);
    if (node.kind === "action") await validateAction(scope, node, frame);
    if (node.kind === "variable") warnOfDeprecatedInput(node, run.warn);
    if (node.kind === "variable") checkConstant(node);
    if (node.kind === "import") await validateImport(scope, node, frame, !asksProviders);
  };
  const scope: Scope = new Scope(run, {
    keys: "abstract",
    keepsOrder: false,
    conditions: "errors",
    applying: false,
    impure: false,
    pinsFiles: false,
    resource: (node, frame) => validateResource(scope, node, frame),
    visit,
  });
  scope.attempt(() => checkMoves(configuration));
  scope.attempt(() => checkRemoved(configuration));
  await all<unknown>([scope.ensureEverywhere(configuration.graph.nodes), validateRemovedProvisioners(scope)]);
  scope.throwIfFailed();
}
