// Generates a repository of roots and shared modules, and says for itself which roots each file affects.

const range = (length) => Array.from({ length }, (_, index) => index);

const resources = (count) =>
  range(count)
    .map(
      (index) => `resource "terraform_data" "part_${index}" {
  input = {
    name = "\${var.name}-${index}"
    tags = merge({ Part = ${index} }, { for key in ["a", "b"] : key => upper(var.name) })
  }
}
`,
    )
    .join("\n");

const calls = (modules, up) =>
  modules.map((index) => `module "m${index}" {\n  source = "${up}m${index}"\n  name   = var.name\n}\n`).join("\n");

const remoteState = (index) => `data "terraform_remote_state" "r${index}" {
  backend = "s3"
  config  = { bucket = "states", key = "r${index}" }
}
`;

/** `affectedBy` maps each file to the names of the roots that a change to it must affect. */
export function monorepo({ roots, modules }) {
  const files = { "README.md": "" };
  const nestedIn = (index) => (index >= 10 ? [Math.floor(index / 4)] : []);
  const filesOfModule = (index) => [
    `modules/m${index}/main.tf`,
    `modules/m${index}/policy.tftpl`,
    ...nestedIn(index).flatMap(filesOfModule),
  ];
  for (const index of range(modules)) {
    files[`modules/m${index}/README.md`] = "";
    files[`modules/m${index}/policy.tftpl`] = "${name}\n";
    files[`modules/m${index}/main.tf`] = `variable "name" {}
${resources(20)}${calls(nestedIn(index), "../")}
output "policy" { value = templatefile("\${path.module}/policy.tftpl", { name = var.name }) }
`;
  }

  const needs = [];
  const nameOf = (index) => `live/team${index % 10}/r${index}`;
  for (const index of range(roots)) {
    const name = nameOf(index);
    const called = [...new Set([index % modules, (index * 7 + 3) % modules, (index * 13 + 5) % modules])];
    const upstream = index % 5 === 0 ? [] : [index - 1];
    const own = {
      [`${name}/backend.tf`]: `terraform {\n  backend "s3" {\n    bucket = "states"\n    key    = "r${index}"\n  }\n}\n`,
      [`${name}/terraform.tfvars`]: `name = "r${index}"\n`,
      [`${name}/main.tf`]: `variable "name" {}
${resources(10)}${calls(called, "../../../modules/")}${upstream.map(remoteState).join("")}
output "data" { value = file("../../../data/\${var.name}.json") }
`,
      [`data/r${index}.json`]: "{}\n",
    };
    Object.assign(files, own);
    needs.push(
      new Set([...Object.keys(own), ...called.flatMap(filesOfModule), ...upstream.flatMap((at) => [...needs[at]])]),
    );
  }
  const affectedBy = (file) =>
    range(roots)
      .filter((index) => needs[index].has(file))
      .map(nameOf)
      .sort();
  return { files, affectedBy };
}

export const SAMPLE_CHANGES = [
  "modules/m2/policy.tftpl",
  "modules/m39/main.tf",
  "modules/m5/README.md",
  "live/team1/r11/terraform.tfvars",
  "data/r20.json",
];
