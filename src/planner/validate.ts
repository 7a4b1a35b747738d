import type { Node, NodeOf } from "../config/node.ts";
import { isEmptyProviderBlock } from "../config/providers.ts";
import { checkRemoved } from "../config/removed.ts";
import { accept, withSecrets } from "../providers/lifecycle/problems.ts";
import { marked } from "../providers/lifecycle/stored.ts";
import { blameFor, providerRepetition } from "../scope/connections.ts";
import { decodeBody } from "../scope/decode.ts";
import type { Frame } from "../scope/frame.ts";
import { instancesOf, placeWithSelf, testPostconditions, testPreconditions, validConfig } from "../scope/instance.ts";
import { provisionerConfig } from "../scope/provisioner.ts";
import type { Run } from "../scope/run.ts";
import { all, Scope } from "../scope/scope.ts";
import { unknownObject } from "../scope/stored-values.ts";
import { EPHEMERAL, reveal, unknownValue, type Value, withMarks } from "../values/value.ts";
import { checkMoves } from "./move-statements.ts";
import { checkIgnoredPaths, checkImport, checkReferences, warnOfDeprecatedInput } from "./static-checks.ts";
import { triggersOf } from "./triggers.ts";

async function validateResource(scope: Scope, node: NodeOf<"resource">, frame: Frame): Promise<Value> {
  const { run } = scope;
  const { source } = node.provider.ref;
  const schema = run.providers.resource(source, node.block);
  checkIgnoredPaths(node, schema.block, run.warn);
  triggersOf(node);
  for (const instance of await instancesOf(scope, node, frame)) {
    const blame = blameFor(scope, node.id, schema.block, node.resource);
    const self = unknownObject(run, instance);
    const earlier = await testPreconditions(scope, instance);
    await scope.limited(instance.address, () =>
      validConfig(scope, instance, { provider: run.providers.any(source), schema, blame }),
    );
    await testPostconditions(scope, instance, self, earlier);
    for (const provisioner of node.resource.provisioners) {
      await provisionerConfig(scope, provisioner, placeWithSelf(instance, self));
    }
  }
  return withMarks(unknownValue(), node.block.mode === "ephemeral" ? EPHEMERAL : 0);
}

async function validateProvider(scope: Scope, node: NodeOf<"provider">, frame: Frame, asks: boolean): Promise<void> {
  const { block, ref, id } = node;
  // An empty block may stand in for a configuration that a caller passes, or that comes from the environment.
  if (!block || isEmptyProviderBlock(block)) return;
  const { providers } = scope.run;
  const schema = providers.provider(ref.source).configuration;
  const [element] = (await scope.expand(node, frame, providerRepetition(node))).elements;
  const config = await scope.evaluate({ frame, element }, (context) => decodeBody(block.body, schema, context));
  const blame = withSecrets(blameFor(scope, id, schema, block), marked(schema, config));
  if (asks) accept(await providers.any(ref.source).validateConfiguration(reveal(config)), blame);
}

export type ValidateOptions = {
  /** A plan has each provider validate its real configuration, and that call is too slow to make twice. */
  readonly asksProviders: boolean;
};

/** Finds the mistakes that no variable and no state could mend, in every block, whether or not it has instances. */
export async function validate(run: Run, { asksProviders }: ValidateOptions): Promise<void> {
  const { configuration } = run;
  const visit = async (node: Node, frame: Frame): Promise<void> => {
    checkReferences(run, node);
    if (node.kind === "provider") await validateProvider(scope, node, frame, asksProviders);
    if (node.kind === "variable") warnOfDeprecatedInput(node, run.warn);
    if (node.kind === "import") checkImport(configuration, node);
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
  await all([
    scope.ensureEverywhere(configuration.graph.nodes),
    scope.attempt(async () => checkMoves(configuration)),
    scope.attempt(async () => checkRemoved(configuration)),
  ]);
  scope.throwIfFailed();
}
