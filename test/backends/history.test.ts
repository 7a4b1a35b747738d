import { describe, expect, test } from "vitest";
import { describeWith, tools } from "../support/tools.ts";
import { historyContract } from "./history.ts";
import { project } from "./project.ts";
import { useHttp, useS3 } from "./servers.ts";

describe("local", () => historyContract(async () => undefined));

describeWith("references", "s3", () => {
  const s3 = useS3();
  historyContract(async () => {
    const backend = await s3.fresh();
    const body = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    await s3.call("s3", `/${backend.settings.bucket}?versioning`, { method: "PUT", body });
    return backend;
  });
});

describe("a backend without versions", () => {
  const http = useHttp();
  test("says so", async () => {
    const { must, run } = project({ "main.tf": "" }, await http.fresh());
    await must("init");
    expect(await run("state history")).toEqual({ status: 1, output: expect.stringMatching(/keeps only the latest/) });
  });
});

test("a version of another lineage is no rollback, and one that is unknown is named", async () => {
  const { must, run, write } = project({ "main.tf": 'resource "terraform_data" "a" {}' });
  await must("apply -auto-approve");
  write({ "terraform.tfstate.1.backup": JSON.stringify({ version: 4, serial: 7, lineage: "other" }) });
  expect((await run("state rollback -auto-approve 7")).output).toMatch(/another lineage/);
  expect((await run("state diff ../main.tf")).output).toMatch(/has no version or serial/);
  const { serial } = JSON.parse(await must("state pull"));
  write({ "terraform.tfstate.2.backup": JSON.stringify({ version: 4, serial, lineage: "third" }) });
  expect((await run(`state diff ${serial}`)).output).toMatch(/Ambiguous serial[\s\S]*tfstate.2.backup/);
  expect((await run("state rollback -input=false 7", { input: null })).output).toMatch(/Auto-approve required/);
  expect(await must("state list")).toBe("terraform_data.a\n");
});

test.each([
  ["deleted", "rm terraform.tfstate"],
  ["emptied", ": > terraform.tfstate"],
  ["cut short", `echo '{"version":4,"ser' > terraform.tfstate`],
  ["overwritten by a blank one", `echo '{"version":4,"serial":1,"lineage":"other"}' > terraform.tfstate`],
])("a state that was %s is rolled back, to a serial that the history does not have", async (_, accident) => {
  const stateAt = (serial) =>
    JSON.stringify({ version: 4, serial, lineage: "ours", outputs: { n: { value: serial, type: "number" } } });
  const backups = { "terraform.tfstate.1.backup": stateAt(2), "terraform.tfstate.backup": stateAt(5) };
  const { must } = project({ "main.tf": "", "terraform.tfstate": stateAt(6), ...backups });
  await must(["-c", accident], { program: "sh" });
  await must("state rollback -auto-approve 2");
  const { serial, ...rest } = JSON.parse(await must("terraform.tfstate", { program: "cat" }));
  expect(rest).toMatchObject({ lineage: "ours", outputs: { n: { value: 2 } } });
  expect(serial).toBeGreaterThan(5);
});

describeWith("providers", "what only a schema knows to be secret", () => {
  test("stays hidden, also when the provider is gone", async () => {
    const env = { env: { TF_CLI_CONFIG_FILE: tools("providers").cliConfig } };
    const { must, write } = project({ "main.tf": 'resource "random_password" "a" { length = 20 }' });
    await must("init", env);
    await must("apply -auto-approve");
    await must("apply -auto-approve -replace=random_password.a");
    const state = JSON.parse(await must("state pull"));
    const [instance] = state.resources[0].instances;
    write({
      "terraform.tfstate": JSON.stringify({ ...state, plumb: undefined }).replace(
        JSON.stringify(instance.sensitive_attributes),
        "[]",
      ),
    });
    const shown = await must("state diff terraform.tfstate.backup");
    await must(["-c", "rm -r .terraform"], { program: "sh" });
    for (const output of [shown, await must("state diff terraform.tfstate.backup")]) {
      expect(output).toMatch(/result: \(sensitive value\) -> \(sensitive value\)/);
      expect(output).not.toContain(instance.attributes.bcrypt_hash);
    }
  });
});
