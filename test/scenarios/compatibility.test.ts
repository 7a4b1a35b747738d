// What Terraform accepts, plans and warns of in the corners of the language.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { diagnosticsOf } from "../../src/base/diagnostic.ts";
import { Engine } from "../../src/core/engine/engine.ts";
import { planJson } from "../../src/core/plan/json/plan.ts";
import { parseProviderSource } from "../../src/language/addresses/provider.ts";
import { Cloud } from "../support/cloud.ts";
import { scenario, summaries, thing } from "../support/scenario.ts";
import { actionsOf } from "../support/world.ts";

const rules = (forEach, port) => thing("vm", `dynamic "rule" {\nfor_each = ${forEach}\ncontent { port = ${port} }\n}`);

for (const [mistake, summary] of [
  ["ruel.value", "Reference to undeclared resource"],
  ["try(var.absent, 1)", "Reference to undeclared input variable"],
  ["true ? 1 : local.absent", "Reference to undeclared local value"],
  ["bare", "Invalid reference"],
  ["self.id", 'Invalid "self" reference'],
  ["try(fake_thing.net.absent, 1)", "Unsupported attribute"],
  ["upper(1, 2)", "Too many function arguments"],
]) {
  scenario(`${mistake} in a dynamic block is an error only if the block has elements`, async ({ apply, refusal }) => {
    await apply(thing("net") + rules('fake_thing.net.id == "" ? [1] : []', mistake));
    assert.deepEqual(summaries(await refusal(thing("net") + rules("[1]", mistake))), [summary]);
  });
}

scenario("a dynamic block whose elements are unknown must still name its arguments rightly", async ({ refusal }) => {
  const misspelt = rules("[for c in split(fake_thing.net.id, 1) : c]", 1).replace("port", "prot");
  assert.ok(summaries(await refusal(thing("net") + misspelt)).includes("Unsupported argument"));
});

scenario("a refresh forgets a data source that rests on a vanished object", async (world) => {
  const lookup = 'data "fake_lookup" "it" { name = fake_thing.net.name }\n';
  await world.apply(`${thing("net")}${lookup}output "id" { value = data.fake_lookup.it.id }`);
  world.cloud.objects.clear();
  const { plan, state } = await world.apply(undefined, { mode: "refresh-only" });
  assert.deepEqual([plan.outputs[0].action, plan.outputs[0].after.kind], ["update", "unknown"]);
  assert.deepEqual([state.instances.size, state.outputs.get("id")?.value.value], [0, undefined]);
});

scenario("a forgotten object is not among the planned values", async ({ apply, write, workspace }) => {
  await apply(thing("kept") + thing("old"));
  write(`${thing("kept")}removed {\nfrom = fake_thing.old\nlifecycle { destroy = false }\n}`);
  const { plan, configuration, schemas } = await workspace.plan();
  const { resources } = planJson(plan, configuration.root, schemas).planned_values.root_module;
  assert.deepEqual(
    resources.map(({ address }) => address),
    ["fake_thing.kept"],
  );
});

scenario("a saved plan is refused if a file that it hashed has changed", async ({ plan, write, applySaved }) => {
  const saved = await plan({ "main.tf": thing("vm", 'mutable = filemd5("image")'), image: "1" });
  write({ image: "2" });
  assert.deepEqual(summaries(await applySaved(saved).catch(diagnosticsOf)), ["File changed since the plan"]);
});

for (const [use, warns] of [
  ['output "o" { value = data.fake_old.it }', true],
  ['locals { all = { it = data.fake_old.it } }\noutput "o" { value = [local.all] }', true],
  [thing("vm", "mutable = data.fake_old.it"), true],
  ['locals { it = data.fake_old.it }\noutput "o" { value = local.it.id }', false],
]) {
  scenario(`a deprecated attribute ${warns ? "is" : "is not"} reported in ${use}`, async (world) => {
    await world.plan(`data "fake_old" "it" { name = "a" }\n${use}`);
    assert.deepEqual(summaries(world.warnings), warns ? ["Deprecated value used"] : []);
  });
}

scenario("a move to the same type of another provider asks that provider to convert the object", async (world) => {
  await world.apply(thing("old"));
  const moves = [];
  const start = async () => {
    const provider = await world.cloud.package.start();
    const schemas = { ...(await provider.schemas()), movesState: true };
    const move = async ({ from, type, attributes }) => {
      moves.push(`${from.provider.namespace} ${from.type}`);
      return { problems: [], object: await provider.upgrade(type, attributes) };
    };
    return { ...provider, schemas: async () => schemas, move };
  };
  const fork = { ...new Cloud().package, source: parseProviderSource("acme/fake"), start };
  const engine = new Engine({ directory: world.directory, env: {}, providers: [world.cloud.package, fork] });
  const required = 'terraform {\nrequired_providers {\nfake = { source = "acme/fake" }\n}\n}\n';

  world.write(required + thing("old"));
  assert.deepEqual([actionsOf((await engine.plan()).plan), moves], [[], []]);
  const renamed = thing("old").replace('"old" {', '"new" {');
  world.write(`${required}${renamed}moved {\nfrom = fake_thing.old\nto = fake_thing.new\n}`);
  assert.deepEqual([actionsOf((await engine.plan()).plan), moves], [[], ["hashicorp fake_thing"]]);
});

scenario("a state that names no provider's namespace is refused, with the command that mends it", async (world) => {
  await world.apply(thing("vm"));
  const path = join(world.directory, "terraform.tfstate");
  writeFileSync(path, readFileSync(path, "utf8").replace(/"provider\[.*\]"/, '"provider.fake"'));
  assert.match((await world.refusal())[0].detail, /state replace-provider -- -\/fake hashicorp\/fake/);
});
