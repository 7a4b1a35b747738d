import { expect, test } from "vitest";
import { project } from "./project.ts";

test("the JSON stream says how each provisioner ended", () => {
  const { must } = project(`
    resource "terraform_data" "it" {
      provisioner "local-exec" { command = "true" }
      provisioner "local-exec" {
        command    = "exit 2"
        on_failure = continue
      }
    }`);
  const lines = must("apply", "-auto-approve", "-json").stdout.trim().split("\n");
  const types = lines.map((line) => JSON.parse(line).type).filter((type) => /^provision_(?!progress)/.test(type));
  expect(types).toEqual(["provision_start", "provision_complete", "provision_start", "provision_errored"]);
});
