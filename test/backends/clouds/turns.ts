import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeWith, tools } from "../../support/tools.ts";
import { GATE, project } from "../project.ts";

export const terraform = { program: tools("references").program("terraform") };
export const tofu = { program: tools("references").program("tofu") };

const CHAIN = {
  "main.tf": `
    variable "v" { default = "Zoë" }
    resource "terraform_data" "first" { input = var.v }
    resource "terraform_data" "gate" {
      triggers_replace = terraform_data.first.output
      ${GATE}
    }
    output "v" { value = terraform_data.first.output }`,
};

const recordIn = ({ directory }) =>
  JSON.parse(readFileSync(join(directory, ".terraform/terraform.tfstate"), "utf8")).backend;

export function missingRemoteState(fresh) {
  test.each(["default", "unapplied"])(
    "terraform_remote_state of a missing %s state fails only if Terraform's does",
    async (workspace) => {
      const backend = await fresh();
      const source = { backend: backend.type, config: backend.settings, workspace, defaults: { a: 1 } };
      const { run } = project({ "main.tf.json": JSON.stringify({ data: { terraform_remote_state: { it: source } } }) });
      const ours = await run("plan", { env: backend.env });
      expect(ours.output).toMatch(/Unable to find remote state/);
      expect(ours.status).toBe((await run("plan", { ...terraform, env: backend.env })).status);
    },
  );
}

/** plumb and Terraform on one state. `isJournalLocal` if only the killed run's directory can recover it at once. */
export function turnsWithTerraform(fresh, { isJournalLocal = false } = {}) {
  describeWith("references", "beside Terraform", () => {
    test("each keeps the other out, sees its work, and can use its init", async () => {
      const backend = await fresh();
      const [ours, theirs] = [project(CHAIN, backend), project(CHAIN, backend)];
      await theirs.must("init", terraform);
      await ours.must("init");
      expect(recordIn(ours).hash).toBe(recordIn(theirs).hash);
      for (const [place, holder, rival, value] of [
        [theirs, {}, terraform, "1"],
        [ours, terraform, {}, "2"],
      ]) {
        const { ended } = place.start(`apply -auto-approve -var v=${value}`, holder);
        await place.reached();
        const { output } = await place.run("plan", rival);
        expect(output).toMatch(/Error acquiring the state lock/);
        if (rival !== terraform) expect(output).toMatch(/^ {2}ID: {8}\S+$/m);
        place.write({ go: "" });
        expect(await ended).toMatchObject({ status: 0 });
        await place.must(`plan -detailed-exitcode -var v=${value}`, rival);
      }
    }, 120_000);

    if (!isJournalLocal) missingRemoteState(fresh);

    test("in OpenTofu's root module, init records the hash that OpenTofu does", async () => {
      const backend = await fresh();
      const [ours, theirs] = [project({ ".opentofu-version": "" }, backend), project({}, backend)];
      await theirs.must("init", tofu);
      await ours.must("init");
      expect(recordIn(ours).hash).toBe(recordIn(theirs).hash);
    }, 60_000);

    test("a kill in the middle of an apply loses nothing, and leaves no lock", async () => {
      const backend = await fresh();
      const killed = project(CHAIN, backend);
      await killed.must("init");
      const { child, ended } = killed.start("apply -auto-approve");
      await killed.reached();
      child.kill("SIGKILL");
      await ended;
      const next = isJournalLocal ? killed : project(CHAIN, backend);
      next.write({ go: "" });
      await next.must("init");
      expect(await next.must("apply -auto-approve")).toMatch(
        /Took over a state lock[\s\S]*1 added, 0 changed, 1 destroyed/,
      );
      await next.must("plan -detailed-exitcode", terraform);
    }, 120_000);
  });
}

/** A state of some megabytes that does not compress. */
export const LARGE = {
  "main.tf": `
    variable "n" {}
    resource "terraform_data" "large" {
      count            = var.n
      triggers_replace = file("noise")
    }
    resource "terraform_data" "small" { input = var.n }`,
  noise: Array.from({ length: 12 }, () =>
    Buffer.from(crypto.getRandomValues(new Uint8Array(60_000))).toString("base64"),
  ).join(""),
};
