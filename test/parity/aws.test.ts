import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { project } from "../cli/project.ts";
import { startMoto } from "../support/moto.mjs";
import { tools } from "../support/tools.ts";

const moto = await startMoto();
afterAll(moto.stop);

const onMoto = (files) => project(files, { ...moto.env, TF_CLI_CONFIG_FILE: tools("references").cliConfig });

test("examples/aws-network applies, converges, explains a partial plan and is destroyed", () => {
  const { directory, must, apply, list } = onMoto({});
  const example = fileURLToPath(new URL("../../examples/aws-network", import.meta.url));
  cpSync(example, directory, { recursive: true, filter: (path) => !/\.terraform[^/]*$|\.tfstate/.test(path) });
  must("init");
  expect(apply("-verify").stdout).toContain("Resources: 8 added");
  const { stdout } = must("plan", "-var=name=renamed", "-target=module.firewall");
  expect(stdout).toContain("module.network.aws_vpc.this is included because");
  expect(stdout).toMatch(/Left out, with changes:\n +update +module.network.aws_subnet.public/);
  must("destroy", "-auto-approve");
  expect(list()).toEqual([]);
});

const BUCKET = `provider "aws" {
  region                      = "us-east-1"
  s3_use_path_style           = true
  skip_requesting_account_id  = true
  skip_credentials_validation = true
}

resource "aws_s3_bucket" "scans" {
  bucket = "invoice-scans"

  tags = {
    Owner = "billing" # who pays
  }
}
`;

test("a bucket's tag that was changed outside can be reverted, kept or handed over", async () => {
  const { must, run, apply, read } = onMoto(BUCKET);
  const tagging = `${moto.url}/invoice-scans?tagging`;
  // The command blocks this thread for longer than the server keeps a connection.
  const headers = { "content-type": "application/xml", connection: "close" };
  const setOwner = (name) =>
    fetch(tagging, {
      method: "PUT",
      headers,
      body: `<Tagging><TagSet><Tag><Key>Owner</Key><Value>${name}</Value></Tag></TagSet></Tagging>`,
    });
  const owner = async () => /<Value>(.*?)</.exec(await (await fetch(tagging, { headers })).text())[1];
  must("init");
  // moto drops the tags that come with a new bucket, so it takes a second apply to set them.
  apply();
  apply("-verify");

  await setOwner("on-call");
  const report = run("drift");
  expect(report.status).toBe(2);
  expect(report.said).toContain('tags["Owner"] "billing" "billing" "on-call" reverts it');
  expect(apply("-verify").said).toContain('has other ways out): aws_s3_bucket.scans: tags["Owner"]');
  expect(await owner()).toBe("billing");

  await setOwner("audit");
  must("drift", "-keep", "aws_s3_bucket.scans");
  expect(read("main.tf")).toBe(BUCKET.replace('"billing"', '"audit"'));
  expect(apply().stdout).toContain("No changes.");

  await setOwner("platform");
  must("drift", "-hand-over", "aws_s3_bucket.scans", "-owner", "the tagging bot");
  expect(read("main.tf")).toContain('tags["Owner"], # Owned by the tagging bot');
  must("plan", "-detailed-exitcode");
  expect(await owner()).toBe("platform");

  await fetch(`${moto.url}/invoice-scans`, { method: "DELETE", headers });
  expect(run("drift").said).toMatch(/is missing .* recorded in region us-east-1\. .* is set to region us-east-1\./);
});

const GROUPS = `${BUCKET.slice(0, BUCKET.indexOf("resource"))}resource "aws_security_group" "inline" {
  name = "inline"
  ingress {
    from_port   = 80
    to_port     = 80
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

variable "rules" {}

resource "aws_security_group" "dynamic" {
  name = "dynamic"
  dynamic "ingress" {
    for_each = var.rules
    content {
      from_port   = ingress.value.port
      to_port     = ingress.value.port
      protocol    = "tcp"
      cidr_blocks = ingress.value.from
    }
  }
}

resource "aws_security_group" "apart" {
  name = "apart"
}

resource "aws_security_group_rule" "apart" {
  count             = length(var.rules) > 0 ? 1 : 0
  security_group_id = aws_security_group.apart.id
  type              = "ingress"
  from_port         = 443
  to_port           = 443
  protocol          = "tcp"
  cidr_blocks       = ["10.0.0.0/8"]
}
`;

test("rules that were added by hand are seen and kept, and those of the apply itself are no drift", async () => {
  const { must, run, apply, read, write } = onMoto({
    "main.tf": GROUPS,
    "terraform.tfvars": 'rules = [{ port = 80, from = ["10.0.0.0/8"] }]\n',
  });
  const allow = async (GroupName, port) => {
    const rule = { IpProtocol: "tcp", FromPort: port, ToPort: port, "IpRanges.1.CidrIp": "192.0.2.0/24" };
    const fields = Object.entries(rule).map(([name, value]) => [`IpPermissions.1.${name}`, value]);
    const body = new URLSearchParams({
      Action: "AuthorizeSecurityGroupIngress",
      GroupName,
      ...Object.fromEntries(fields),
    });
    const authorization = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request";
    const reply = await fetch(moto.url, { method: "POST", body, headers: { authorization, connection: "close" } });
    expect(reply.status).toBe(200);
  };
  must("init");
  apply();
  for (const [group, port] of [
    ["inline", 22],
    ["inline", 80],
    ["dynamic", 22],
  ])
    await allow(group, port);
  const { said } = run("drift");
  expect(said).toContain("2 objects changed");
  expect(said).toContain("aws_security_group.apart.ingress shows aws_security_group_rule.apart[0]");
  apply("-refresh-only");
  must("plan", "-out=p");
  expect(must("guard", "p").stdout.match(/WARN reverts-drift/g)).toHaveLength(2);

  for (const group of ["inline", "dynamic"]) must("drift", "-keep", `aws_security_group.${group}`);
  expect(read("main.tf").split("192.0.2.0/24")).toHaveLength(3);
  expect(read("terraform.tfvars")).toContain("port = 22");
  write({ "main.tf": read("main.tf").replace("? 1 : 0", "? 0 : 0") });
  expect(apply().stdout).toContain("0 added, 0 changed, 1 destroyed");
  expect(must("drift").said).toContain("apart.ingress shows a resource that was destroyed");
});

test("query finds what AWS's provider lists, and its blocks plan as a clean import", async () => {
  const headers = {
    "x-amz-target": "Logs_20140328.CreateLogGroup",
    authorization: "AWS4-HMAC-SHA256 Credential=test/20260101/eu-north-1/logs/aws4_request",
  };
  for (const logGroupName of ["/app/a", "/app/b"])
    await fetch(moto.url, { method: "POST", headers, body: JSON.stringify({ logGroupName }) });
  const { must } = onMoto({
    "main.tf": 'provider "aws" { region = "eu-north-1" }',
    "logs.tfquery.hcl": 'list "aws_cloudwatch_log_group" "all" { provider = aws }',
  });
  must("init");
  expect(must("query", "-generate-config-out=logs.tf").stdout).toContain(
    "list.aws_cloudwatch_log_group.all   account_id=123456789012,name=/app/b,region=eu-north-1   /app/b\n",
  );
  expect(must("plan").stdout).toContain("Plan: 2 to import, 0 to add, 0 to change, 0 to destroy.");
});
