import { describe, expect, test } from "vitest";
import { GATE } from "../backends/project.ts";
import { block, encryptedProject, MAIN, pbkdf2, SECRET, using } from "./project.ts";

const ENCRYPTED = block(pbkdf2("main"), using("aes_gcm.main"));
const CLEAR = 'method "unencrypted" "clear" {}';

test("no plain text is in a plan, a backup, a copy or a test's leftovers", async () => {
  const stuck = `resource "terraform_data" "stuck" {
    input = upper("made-up-secret")
    provisioner "local-exec" {
      when    = destroy
      command = "exit 1"
    }
  }`;
  const { must, run, leaks, names } = encryptedProject({
    ...block(pbkdf2("main", "var.passphrase"), using("aes_gcm.main")),
    "variables.tf": 'variable "passphrase" { sensitive = true }',
    "key.auto.tfvars": 'passphrase = "sixteen-characters-or-more"',
    "stuck/main.tf": stuck,
    "a.tftest.hcl": 'run "a" {\n module { source = "./stuck" }\n}',
  });
  await must("init");
  await must("plan -out=saved");
  expect(await must("show -json saved")).toContain(SECRET);
  await must("apply saved");
  await must("apply -auto-approve -var n=2");
  await must("taint terraform_data.a[1]");
  await must("state mv -state-out=other.tfstate terraform_data.a[1] terraform_data.b");
  await run("test");
  expect(names().join()).toMatch(/test-leftovers.*tfstate/);
  expect(names().filter((name) => name.endsWith(".backup")).length).toBeGreaterThan(2);
  expect(leaks()).toEqual([]);
  expect(await must("show other.tfstate")).toContain(SECRET);
  expect(await must("state history")).not.toMatch(/cannot be read/);
});

test("the backups from before the encryption are encrypted with the state, and stay in its history", async () => {
  const { must, run, write, leaks } = encryptedProject({});
  await must("apply -auto-approve");
  await must("taint terraform_data.a[0]");
  write(block(pbkdf2("main"), CLEAR, using("aes_gcm.main", "fallback { method = method.unencrypted.clear }")));
  await must("apply -auto-approve");
  expect(leaks()).toEqual([]);
  write(ENCRYPTED);
  expect(JSON.parse(await must("state history -json")).versions.filter(({ error }) => error)).toEqual([]);
  write(block(pbkdf2("main", '"short"'), using("aes_gcm.main")));
  expect((await run("plan")).output).toContain("not shown, since it may hold a secret");
});

test("a killed run's journal is encrypted, waits for the right key, and is then recovered", async () => {
  const gate = `resource "terraform_data" "gate" {\n input = terraform_data.a[0].id\n ${GATE}\n}`;
  const { start, reached, must, run, write, read, leaks } = encryptedProject({ ...ENCRYPTED, "gate.tf": gate });
  const { child, ended } = start("apply -auto-approve");
  await reached();
  child.kill("SIGKILL");
  await ended;
  const journal = read("terraform.tfstate.journal");
  expect(leaks()).toEqual([]);
  for (const other of [
    block(pbkdf2("main", '"another-long-passphrase"'), using("aes_gcm.main")),
    { "encryption.tf": "" },
  ]) {
    write(other);
    expect(await run("state recover -journal=discard")).toEqual({
      status: 1,
      output: expect.stringMatching(/journal (cannot be decrypted|is encrypted)/),
    });
  }
  write({ ...ENCRYPTED, go: "", "terraform.tfstate.journal": journal + journal.slice(0, 40) });
  expect(await must("apply -auto-approve")).toMatch(/1 added, 0 changed, 1 destroyed/);
  expect(leaks()).toEqual([]);
});

test("a wrong key changes nothing, and is not printed", async () => {
  const { must, run, read } = encryptedProject(ENCRYPTED);
  await must("apply -auto-approve");
  const before = read("terraform.tfstate");
  const TF_ENCRYPTION = 'key_provider "pbkdf2" "main" { passphrase = "hunter2-hunter2-hunter2" }';
  for (const command of ["apply -auto-approve", "state rm terraform_data.a"]) {
    expect(await run(command, { env: { TF_ENCRYPTION } })).toEqual({
      status: 1,
      output: expect.stringMatching(/The key is wrong/),
    });
  }
  for (const mistake of [`${TF_ENCRYPTION} }`, TF_ENCRYPTION.replace("-hunter2-hunter2", "")]) {
    const { status, output } = await run("plan", { env: { TF_ENCRYPTION: mistake } });
    expect([status, output.includes("hunter2")]).toEqual([1, false]);
  }
  expect(read("terraform.tfstate")).toBe(before);
});

test("an apply without changes starts, rotates and ends the encryption, each through a fallback", async () => {
  const { must, run, write, leaks, read } = encryptedProject({});
  const fallingBackTo = (method) => `fallback { method = method.${method} }`;
  await must("apply -auto-approve");
  write(ENCRYPTED);
  expect((await run("plan")).output).toMatch(/is in clear/);
  write(block(pbkdf2("main"), CLEAR, using("aes_gcm.main", fallingBackTo("unencrypted.clear"))));
  await must("apply -auto-approve");
  expect(leaks()).toEqual([]);
  write(block(pbkdf2("main"), pbkdf2("next"), using("aes_gcm.next", fallingBackTo("aes_gcm.main"))));
  await must("apply -auto-approve");
  expect(Object.keys(JSON.parse(read("terraform.tfstate")).meta)).toEqual(["key_provider.pbkdf2.next"]);
  write(block(pbkdf2("next"), CLEAR, using("unencrypted.clear", fallingBackTo("aes_gcm.next"))));
  await must("apply -auto-approve");
  write({ "encryption.tf": "" });
  await must("plan -detailed-exitcode");
});

describe("enforced", () => {
  test.each([
    [undefined, /no method is given/],
    [`${CLEAR}\nstate {\n enforced = false\n method = method.unencrypted.clear\n}`, /"unencrypted" cannot be/],
  ])("refuses to write in clear (%#)", async (TF_ENCRYPTION, message) => {
    const { run, names } = encryptedProject(block("state { enforced = true }"));
    expect((await run("apply -auto-approve", { env: { TF_ENCRYPTION } })).output.replace(/\s+/g, " ")).toMatch(message);
    expect(names().sort()).toEqual(["encryption.tf", "main.tf"]);
  });

  test("takes its method from TF_ENCRYPTION, also in JSON", async () => {
    const { must, leaks } = encryptedProject(block("state { enforced = true }"));
    const settings = {
      key_provider: { pbkdf2: { k: { passphrase: "sixteen-characters-or-more" } } },
      method: { aes_gcm: { m: { keys: `\${key_provider.pbkdf2.k}` } } },
      state: { method: "method.aes_gcm.m" },
    };
    await must("apply -auto-approve", { env: { TF_ENCRYPTION: JSON.stringify(settings) } });
    expect(leaks()).toEqual([]);
  });
});

test("roots read each other's encrypted states, and apply encrypted plans whose key is in a var-file", async () => {
  const settings = (more) => block(pbkdf2("main", "var.passphrase"), using("aes_gcm.main"), more)["encryption.tf"];
  const reader = `data "terraform_remote_state" "net" {
    backend = "local"
    config  = { path = "../net/terraform.tfstate" }
  }
  resource "terraform_data" "b" { input = data.terraform_remote_state.net.outputs.secret }`;
  const { must, leaks } = encryptedProject({
    "main.tf": "",
    "plumb.hcl": 'roots { include = ["*"] }\nroot "*" { var_files = ["key.tfvars"] }',
    "key.tfvars": 'passphrase = "sixteen-characters-or-more"',
    "net/main.tf": `${MAIN}\nvariable "passphrase" {}\n${settings("")}`,
    "app/main.tf": `${reader}\nvariable "passphrase" {}\n${settings("remote_state_data_sources {\n default { method = method.aes_gcm.main }\n}")}`,
  });
  await must("roots apply -auto-approve net app");
  expect(await must("-chdir=app show -var-file=../key.tfvars")).toContain(SECRET);
  expect(leaks().filter((name) => !name.endsWith(".log"))).toEqual([]);
});
