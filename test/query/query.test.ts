import { expect, test } from "vitest";
import { openWorkspace } from "../../src/index.ts";
import { jsonLines, project, thing } from "../cli/project.ts";
import { describeWith } from "../support/tools.ts";
import { startZoo } from "./zoo.ts";

const animal = (name, pen, more = {}) => ({ name, pen, chip: `chip-of-${name}`, ...more });
const ANIMALS = [animal("ant", "north"), animal("beetle", "north"), animal("cat", "south")];

const list = (name, ...lines) => `list "zoo_animal" "${name}" {\n${["provider = zoo", ...lines].join("\n")}\n}\n`;
const inPen = (pen) => `config {\npen = ${pen}\n}`;

async function zooWith(query, { main = "", animals = ANIMALS, protocol = 6 } = {}) {
  const zoo = await startZoo(animals, protocol);
  const place = project({ "main.tf": main, "find.tfquery.hcl": query }, zoo.env);
  const workspace = openWorkspace(place.directory, { env: zoo.env });
  const warnings = [];
  const onEvent = ({ type, diagnostic }) => type === "warning" && warnings.push(diagnostic.code);
  const ask = (options = {}) => workspace.query({ onEvent, ...options });
  return {
    ...place,
    zoo,
    workspace,
    warnings,
    found: async (options = {}) =>
      (await ask(options)).map(({ address, identity }) => `${address.split(".")[2]} ${identity.name}`),
    errors: (options = {}) =>
      ask(options).then(
        () => [],
        ({ diagnostics }) => diagnostics,
      ),
    // The provider runs in this process, which must not block.
    cli: (...args) => place.start(...args).ended,
  };
}

test.each([5, 6])("lists use variables, locals, resources and each other, over protocol %i", async (protocol) => {
  const { found, zoo } = await zooWith(
    'variable "most" { type = number }\nlocals { pens = toset(list.zoo_animal.all.data[*].state.pen) }\n' +
      list("all", "include_resource = true") +
      list("each", "for_each = local.pens", "limit = var.most", inPen("each.key")) +
      list("none", "count = 1", "limit = count.index") +
      list("planned", inPen("terraform_data.pen.input")),
    { main: thing("pen", 'input = "south"'), protocol },
  );
  expect(await found({ variables: { most: 1 } })).toEqual([
    "all ant",
    "all beetle",
    "all cat",
    'each["north"] ant',
    'each["south"] cat',
    "planned cat",
  ]);
  expect(zoo.requests).toContainEqual({ pen: null, includesObjects: true, limit: 100 });
  expect(zoo.requests).toContainEqual({ pen: "north", includesObjects: false, limit: 1 });
});

test("a stream is left at the limit, and the default limit is not reached in silence", async () => {
  const animals = Array.from({ length: 101 }, (_, index) => animal(`ant${index}`, "endless"));
  const { found, zoo, warnings } = await zooWith(list("all", inPen('"endless"')), { animals });
  expect(await found()).toHaveLength(100);
  expect(warnings).toEqual(["list-may-be-incomplete"]);
  await expect.poll(() => zoo.hangUps).toBe(1);
});

test("an interrupted list is an error, though its provider ends the stream as if it were whole", async () => {
  const { errors, zoo, has } = await zooWith(list("all", inPen('"endless"')), { animals: [animal("ant", "endless")] });
  const interrupt = new AbortController();
  const failed = errors({ signal: interrupt.signal, generateConfigOut: "new.tf" });
  await expect.poll(() => zoo.requests).toHaveLength(1);
  interrupt.abort();
  expect((await failed).map(({ code }) => code)).toEqual(["operation-cancelled"]);
  expect(has("new.tf")).toBe(false);
});

const LATER = "terraform_data.later.id";

test.each([
  ["", "no-resources-to-query"],
  ['list "zoo_animal" "a" {}', "missing-provider-attribute"],
  ['list "zoo_keeper" "a" { provider = zoo }', "invalid-list-resource"],
  ['output "a" { value = 1 }', "unsupported-block-type"],
  [list("a") + list("a"), "duplicate-list-zoo-animal-configuration"],
  [list("a", "depends_on = []"), "unsupported-argument"],
  [list("a", "limit = -1"), "invalid-limit-argument"],
  [list("a", "limit = 1.5"), "invalid-limit-argument"],
  [list("a", inPen("list.zoo_animal.b.data")), "reference-to-undeclared-resource"],
  [list("a", inPen('"Capital"')), "pens-are-in-lower-case"],
  [list("a", inPen('"broken"')), "no-way-into-broken"],
  [list("a", inPen('"nameless"')), "provider-returned-an-invalid-reply"],
  [list("a", inPen(LATER)), "query-is-not-known"],
  [list("a", `count = length(${LATER})`), "query-is-not-known"],
  [`provider "zoo" { token = ${LATER} }\n${list("a")}`, "query-is-not-known"],
  [
    `variable "n" {\ndefault = 0\nvalidation {\ncondition = var.n > 0\nerror_message = "No."\n}\n}\n${list("a")}`,
    "invalid-value-for-variable",
  ],
])("%j is refused", async (query, code) => {
  const { errors } = await zooWith(query, { main: thing("later") });
  expect((await errors()).map((one) => one.code)).toEqual([code]);
});

test("generated blocks import each object once, under a free name, and change nothing", async () => {
  const { found, workspace, warnings, read, write, zoo, errors } = await zooWith(
    list("pen", 'for_each = toset(["north", "south"])', inPen("each.key")) + list("rest"),
    { main: 'provider "zoo" {}' },
  );
  await found({ generateConfigOut: "first.tf" });
  expect(read("first.tf").match(/(?<=to = zoo_animal\.).*/g)).toEqual(["pen_0_0", "pen_0_1", "pen_1_0"]);
  expect(read("first.tf")).not.toContain("chip");
  expect(warnings).toEqual(["objects-are-not-generated-again"]);
  const clean = async (imports) => {
    const plan = await workspace.plan();
    expect(plan.summary).toEqual({ add: 0, change: 0, remove: 0, import: imports });
    await workspace.apply(plan);
  };
  await clean(3);
  expect((await errors({ generateConfigOut: "first.tf" }))[0].code).toBe("target-generated-file-already-exists");

  zoo.animals = [animal("adder", "north"), ...ANIMALS];
  await found({ generateConfigOut: "second.tf" });
  expect(read("second.tf").match(/(?<=to = zoo_animal\.).*/g)).toEqual(["pen_0_0-2"]);
  await clean(1);
  write({ "find.tfquery.hcl": "not even HCL {" });
  await workspace.init();
  await clean(0);
});

test("generation warns of a provider that no plan would see, and of an object that cannot be imported", async () => {
  const { found, warnings, read } = await zooWith(
    'provider "park" { alias = "west" }\nlist "zoo_animal" "a" { provider = park.west }',
    {
      main: 'terraform {\nrequired_providers {\npark = { source = "hashicorp/zoo" }\n}\n}',
      animals: [animal("owl", "north", { isShy: true })],
    },
  );
  await found({ generateConfigOut: "new.tf" });
  expect(warnings).toEqual(["provider-is-configured-only-for-queries", "listed-object-cannot-be-imported"]);
  expect(read("new.tf")).toMatch(/provider = park.west\n +name += "owl"/);
});

test("the text is Terraform's, and a list that fails hides no other", async () => {
  const { cli } = await zooWith(
    list("a", inPen('"north"')) + list("b", inPen('"noisy"')) + list("c", inPen('"broken"')),
  );
  const { status, output } = await cli("query");
  expect(status).toBe(1);
  expect(output).toContain(
    "list.zoo_animal.a   name=ant      ant in north\nlist.zoo_animal.a   name=beetle   beetle in north\n\n" +
      "Warning: list block(s) [list.zoo_animal.b] returned 0 results.\n",
  );
  expect(output).toContain("Warning: It is loud");
  expect(output).toContain("Error: No way into broken");
});

test.each(["sensitive", "ephemeral"])(
  "-json holds no secret, neither a provider's nor a copy of a variable that is %s",
  async (kind) => {
    const { cli } = await zooWith(
      `variable "pen" { ${kind} = true }\n` +
        list("a", "include_resource = true", inPen("var.pen")) +
        list("b", inPen('"broken ${var.pen}"')),
    );
    const { output } = await cli("query", "-json", "-var=pen=south");
    expect(output).not.toMatch(/south|chip-of/);
    const messages = jsonLines(output).flatMap((line) =>
      line[line.type]?.address === "list.zoo_animal.a" && line.type !== "diagnostic" ? line[line.type] : [],
    );
    const common = { address: "list.zoo_animal.a", resource_type: "zoo_animal" };
    expect(messages).toEqual([
      { ...common, input_config: { pen: null }, sensitive_attribute_paths: [".pen"] },
      {
        ...common,
        display_name: "(sensitive value)",
        identity: { name: "cat" },
        identity_version: 0,
        resource_object: { chip: null, id: "cat", name: "cat", pen: null },
      },
      { ...common, total: 1 },
    ]);
  },
);

test("a secret argument is not written to the generated blocks", async () => {
  const { found, read, warnings } = await zooWith(list("a", inPen('sensitive("south")')));
  await found({ generateConfigOut: "new.tf" });
  expect(read("new.tf")).toMatch(/pen += null # sensitive/);
  expect(warnings).toEqual(["generated-blocks-lack-secrets"]);
});

test("a plan warns if it imports an identity that the state has under another provider configuration", async () => {
  const imported = (name, provider, animal) =>
    `resource "zoo_animal" "${name}" {\nprovider = ${provider}\nname = "${animal}"\npen = "north"\n}\n` +
    `import {\nto = zoo_animal.${name}\nidentity = { name = "${animal}" }\n}\n`;
  const providers = 'provider "zoo" {}\nprovider "zoo" { alias = "other" }\n';
  const main = providers + imported("a", "zoo", "ant") + imported("b", "zoo.other", "beetle");
  const { cli, write } = await zooWith("", { main });
  const first = await cli("apply", "-auto-approve");
  expect([first.status, first.output.includes("Warning")]).toEqual([0, false]);
  write({ "main.tf": main + imported("c", "zoo.other", "ant") });
  expect((await cli("plan")).output).toContain("These have the same identity: zoo_animal.a, zoo_animal.c.");
});

test("validate reads query files only with -query, and the schema of a list is the provider's own", async () => {
  const { cli, write } = await zooWith("", { main: 'provider "zoo" {}' });
  write({
    "more.tfquery.json": JSON.stringify({
      list: { zoo_animal: { a: { provider: "zoo", config: { pen: "Capital" } } } },
    }),
  });
  expect((await cli("validate")).status).toBe(0);
  expect((await cli("validate", "-query")).output).toContain("Pens are in lower case");
  const [schemas] = Object.values(JSON.parse((await cli("providers", "schema", "-json")).output).provider_schemas);
  expect(Object.keys(schemas.list_resource_schemas.zoo_animal.block.attributes)).toEqual(["pen"]);
});

test("a list block in an ordinary file is told where it belongs", async () => {
  const { errors } = await zooWith("", { main: list("a") });
  expect((await errors())[0].detail).toContain(".tfquery.hcl");
});

describeWith("providers", "init", () => {
  test("installs a provider that only a query file names", () => {
    const { must, read } = project({ "find.tfquery.hcl": 'list "random_id" "a" { provider = random }' });
    must("init");
    expect(read(".terraform.lock.hcl")).toContain("hashicorp/random");
  });
});
