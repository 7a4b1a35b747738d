import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { describeWith, tools } from "../support/tools.ts";
import { CHAIN, initialized, lines } from "./chain.ts";
import { missingRemoteState } from "./clouds/turns.ts";
import { project } from "./project.ts";
import { describeBackends } from "./servers.ts";

describeBackends((server, type) => {
  describeWith("references", "with the other engines", () => {
    if (type === "s3" || type === "pg") missingRemoteState(server.fresh);

    const VERSIONED = { "main.tf": 'variable "v" {}\nresource "terraform_data" "a" { input = var.v }' };

    test.each(["terraform", "tofu"])("%s and plumb take turns in one directory", async (name) => {
      const other = { program: tools("references").program(name) };
      const { must } = await initialized(VERSIONED, await server.fresh());
      if (type !== "http") await must("workspace new dev");
      await must("apply -auto-approve -var v=1", other);
      await must("plan -detailed-exitcode -var v=1");
      await must("apply -auto-approve -var v=2");
      await must("init -reconfigure", other);
      await must("plan -detailed-exitcode -var v=2", other);
      await must("plan -detailed-exitcode -var v=2");
    });

    test("with -backend-config, OpenTofu and plumb can use each other's init", async () => {
      const [terraform, tofu] = ["terraform", "tofu"].map((name) => tools("references").program(name));
      const backend = await server.fresh();
      const [[name, value], ...rest] = Object.entries(backend.settings);
      const { must, directory } = project(
        { ...VERSIONED, ".opentofu-version": "" },
        { ...backend, settings: Object.fromEntries(rest) },
      );
      const init = ["init", `-backend-config=${name}=${value}`];
      await must(init, { program: tofu });
      await must("plan -var v=1");
      if (backend.settings.dynamodb_table) await must(["compare", `-engine=${terraform}`, "-var=v=1"]);
      rmSync(join(directory, ".terraform"), { recursive: true });
      await must(init);
      await must("plan -var v=1", { program: tofu });
    });

    test.each(["terraform", "tofu"])("%s and plumb keep each other out, from the first apply on", async (name) => {
      const other = { program: tools("references").program(name) };
      for (const [holder, rival] of [
        [other, {}],
        [{}, other],
      ]) {
        const { start, run, must, reached, write } = project(CHAIN, await server.fresh());
        await must("init", holder);
        const { ended } = start("apply -auto-approve", holder);
        await reached();
        expect((await run("plan", rival)).output).toMatch(/Error acquiring the state lock/);
        write({ go: "" });
        expect((await ended).status).toBe(0);
      }
    });

    if (type === "local")
      test("Terraform waits out an apply that writes the state meanwhile, and then sees and keeps its work", async () => {
        const backend = await server.fresh();
        const [first, second] = [await initialized(CHAIN, backend), await initialized(CHAIN, backend)];
        const { ended } = first.start("apply -auto-approve");
        await first.reached();
        second.write({ "more.tf": 'resource "terraform_data" "theirs" {}' });
        const waiting = second.start("apply -auto-approve -lock-timeout=50s", {
          program: tools("references").program("terraform"),
        });
        await vi.waitUntil(() => waiting.output().includes("Acquiring state lock"), 30_000);
        first.write({ go: "" });
        expect([(await ended).status, (await waiting.ended).output]).toEqual([0, expect.stringContaining("1 added")]);
        expect(lines(await first.must("state list"))).toHaveLength(4);
      });
  });
});
