const times = (length, make) => Array.from({ length }, (_, i) => make(i));

// Each workload gives its files, its number of resource instances, one address to target,
// and the value that output "check" must have after the apply.
export const WORKLOADS = {
  small: () => ({ ...WORKLOADS.wide(10), phases: ["plan"] }),

  wide: (n) => ({
    instances: n,
    target: "terraform_data.a[0]",
    check: `a${n - 1}`,
    files: {
      "main.tf": `
resource "terraform_data" "a" {
  count = ${n}
  input = "a\${count.index}"
}
output "check" { value = terraform_data.a[${n - 1}].output }
`,
    },
  }),

  paired: (n) => ({
    instances: 2 * n,
    target: "terraform_data.b[0]",
    check: `a${n - 1}b`,
    files: {
      "main.tf": `
resource "terraform_data" "a" {
  count = ${n}
  input = "a\${count.index}"
}
resource "terraform_data" "b" {
  count = ${n}
  input = "\${terraform_data.a[count.index].output}b"
}
output "check" { value = terraform_data.b[${n - 1}].output }
`,
    },
  }),

  modules: (n) => {
    const calls = Math.ceil(n / 10);
    const resources = Array.from(
      { length: 10 },
      (_, i) =>
        `resource "terraform_data" "r${i}" { input = "\${var.name}-${i}" }\n` +
        `output "o${i}" { value = terraform_data.r${i}.output }\n`,
    );
    return {
      instances: 20 * calls,
      target: 'module.first["k0"].terraform_data.r0',
      check: "k0-0-9",
      files: {
        "unit/main.tf": `variable "name" { type = string }\n${resources.join("")}`,
        "main.tf": `
locals { keys = toset(${JSON.stringify(Array.from({ length: calls }, (_, i) => `k${i}`))}) }
module "first" {
  source   = "./unit"
  for_each = local.keys
  name     = each.key
}
module "second" {
  source     = "./unit"
  for_each   = local.keys
  name       = module.first[each.key].o0
  depends_on = [module.first]
}
output "check" { value = module.second["k0"].o9 }
`,
      },
    };
  },

  plugin: (n) => ({
    instances: n,
    target: "random_id.a[0]",
    check: "16",
    files: {
      "main.tf": `
resource "random_id" "a" {
  count       = ${n}
  byte_length = 8
}
output "check" { value = tostring(length(random_id.a[${n - 1}].hex)) }
`,
    },
  }),

  aws: (_, endpoint) => ({
    instances: 30,
    target: "aws_security_group_rule.in[0]",
    check: "10.0.5.0/24",
    files: {
      "main.tf": `
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    ec2 = "${endpoint}"
    iam = "${endpoint}"
    sts = "${endpoint}"
  }
}
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_internet_gateway" "main" { vpc_id = aws_vpc.main.id }
resource "aws_subnet" "zone" {
  count      = 6
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
}
resource "aws_route_table" "zone" {
  count  = 6
  vpc_id = aws_vpc.main.id
}
resource "aws_route_table_association" "zone" {
  count          = 6
  subnet_id      = aws_subnet.zone[count.index].id
  route_table_id = aws_route_table.zone[count.index].id
}
resource "aws_security_group" "app" {
  count  = 2
  name   = "app-\${count.index}"
  vpc_id = aws_vpc.main.id
}
resource "aws_security_group_rule" "in" {
  count             = 8
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 8000 + count.index
  to_port           = 8000 + count.index
  cidr_blocks       = [aws_vpc.main.cidr_block]
  security_group_id = aws_security_group.app[count.index % 2].id
}
output "check" { value = aws_subnet.zone[5].cidr_block }
`,
    },
  }),

  // Twenty layers of three objects, behind an API that takes as long to answer as a cloud's.
  remote: (_, endpoint) => {
    const layer = (i) => `
resource "restapi_object" "layer${i}" {
  count = 3
  path  = "/things"
  data  = jsonencode({ layer = ${i}, parent = ${i ? `restapi_object.layer${i - 1}[count.index].id` : '"none"'} })

  ignore_server_additions = true
}`;
    const text = `
terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}
provider "restapi" {
  uri                  = "${endpoint}"
  write_returns_object = true
}
${times(20, layer).join("")}
output "check" { value = tostring(length(restapi_object.layer19[2].id) > 0) }
`;
    return { instances: 60, target: "restapi_object.layer19[0]", check: "true", files: { "main.tf": text } };
  },

  // Each instance of a module is given the whole of one typed map.
  map: (n) => ({
    instances: n,
    target: 'module.each["k0"].terraform_data.it',
    check: `${n - 1}`,
    files: {
      "unit/main.tf": `
variable "key" { type = string }
variable "all" { type = map(object({ size = string, zone = optional(string, "a") })) }
resource "terraform_data" "it" { input = var.all[var.key].size }
output "size" { value = terraform_data.it.output }
`,
      "main.tf": `
locals { all = { ${times(n, (i) => `k${i} = { size = ${i} }`).join(", ")} } }
module "each" {
  source   = "./unit"
  for_each = local.all
  key      = each.key
  all      = local.all
}
output "check" { value = module.each["k${n - 1}"].size }
`,
    },
  }),

  misspelt: (n) => {
    const pair = (i) => `resource "terraform_data" "name${i}" { input = terraform_data.nmae${i}.id }\n`;
    return { instances: n, phases: ["refuse"], files: { "main.tf": times(n, pair).join("") } };
  },

  // One module of many blocks waits for another.
  ordered: (n) => ({
    instances: 2 * n,
    phases: [...USUAL_PHASES, "destroy-plan"],
    target: "module.first.terraform_data.r0",
    check: "0",
    files: {
      "unit/main.tf": `${times(n, (i) => `resource "terraform_data" "r${i}" { input = "${i}" }\n`).join("")}
output "first" { value = terraform_data.r0.output }
`,
      "main.tf": `
module "first" { source = "./unit" }
module "second" {
  source     = "./unit"
  depends_on = [module.first]
}
output "check" { value = module.second.first }
`,
    },
  }),

  huge: () => WORKLOADS.wide(50_000),

  chain: () => {
    const links = Array.from(
      { length: 1999 },
      (_, i) => `resource "terraform_data" "r${i + 1}" { input = terraform_data.r${i}.output }\n`,
    );
    const text = `resource "terraform_data" "r0" { input = "link" }\n${links.join("")}output "check" { value = terraform_data.r1999.output }\n`;
    const phases = [...USUAL_PHASES, "destroy-plan"];
    return { instances: 2000, phases, target: "terraform_data.r0", check: "link", files: { "main.tf": text } };
  },

  variables: () => {
    const names = Array.from({ length: 100 }, (_, i) => `v${i}`);
    const call = (n) =>
      `module "m${n}" {\n  source = "./unit"\n${names.map((name) => `  ${name} = "${n}"\n`).join("")}}\n`;
    const unit = `${names.map((name) => `variable "${name}" { type = string }\n`).join("")}
resource "terraform_data" "it" { input = join("", [${names.map((name) => `var.${name}`).join(", ")}]) }
output "length" { value = tostring(length(terraform_data.it.output)) }
`;
    const root = `${Array.from({ length: 500 }, (_, n) => call(n)).join("")}output "check" { value = module.m499.length }\n`;
    return {
      instances: 500,
      target: "module.m0.terraform_data.it",
      check: "300",
      files: { "main.tf": root, "unit/main.tf": unit },
    };
  },

  render: () => ({ ...WORKLOADS.wide(10_000), phases: ["save", "show", "show-json"] }),
};

/** The rest take the references many minutes, so they run only when they are named. */
export const USUAL = ["small", "wide", "paired", "modules", "plugin", "aws", "remote"];

export const USUAL_PHASES = ["plan", "apply", "no-change", "target"];

// Each phase gives the arguments to run and a line that the output must hold, and the exit status if it is not 0.
// The targeted plan also replaces its instance, so that doing nothing cannot pass.
export const PHASES = {
  plan: (w) => [["plan"], `Plan: ${w.instances} to add, 0 to change, 0 to destroy.`],
  apply: (w) => [["apply", "-auto-approve"], `Resources: ${w.instances} added, 0 changed, 0 destroyed.`],
  "no-change": () => [["plan", "-detailed-exitcode"], "No changes."],
  target: (w) => [
    ["plan", `-target=${w.target}`, `-replace=${w.target}`],
    "Plan: 1 to add, 0 to change, 1 to destroy.",
  ],
  "destroy-plan": (w) => [["plan", "-destroy"], `Plan: 0 to add, 0 to change, ${w.instances} to destroy.`],
  refuse: (w) => [["plan"], `nmae${w.instances - 1} is not declared`, 1],
  save: (w) => [["plan", "-out=tfplan"], `Plan: ${w.instances} to add`],
  show: (w) => [["show", "tfplan"], `Plan: ${w.instances} to add`],
  "show-json": (w) => [["show", "-json", "tfplan"], `"index":${w.instances - 1}`],
};
