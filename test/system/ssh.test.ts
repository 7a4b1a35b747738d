import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { freePort, useLoopback } from "../backends/clouds/loopback.ts";
import { project } from "../backends/project.ts";
import { isRunning } from "../support/processes.ts";
import { describeUsing } from "../support/programs.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { cannotRun } from "../support/tools.ts";

const SSHD = "/usr/sbin/sshd";

function withSshd() {
  const loopback = useLoopback();
  const read = (name) => readFileSync(join(loopback.folder, name), "utf8");
  const keygen = (words) =>
    execFileSync("ssh-keygen", ["-q", ...words.split(" ")], { cwd: loopback.folder }).toString();
  const { username } = userInfo();
  // In the form that tls_private_key gives.
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const pkcs8 = privateKey.export({ type: "pkcs8", format: "pem" });
  let port = 0;

  beforeAll(async () => {
    for (const name of ["host", "user", "signed", "authority"]) keygen(`-t ed25519 -N  -f ${name}`);
    keygen("-t ed25519 -N made-up -a 1 -f locked");
    keygen(`-s authority -I a -n ${username} signed.pub`);
    keygen("-s authority -I b -h -n 127.0.0.1 host.pub");
    const blob = Buffer.concat([
      Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"),
      Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"),
    ]);
    writeFiles(loopback.folder, { allowed: `${read("user.pub")}ssh-ed25519 ${blob.toString("base64")}\n` });
    if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
    port = await freePort();
    const files = {
      HostKey: "host",
      HostCertificate: "host-cert.pub",
      AuthorizedKeysFile: "allowed",
      TrustedUserCAKeys: "authority.pub",
    };
    const settings = [
      `ListenAddress=127.0.0.1:${port}`,
      "StrictModes=no",
      // As on old appliances.
      "KexAlgorithms=diffie-hellman-group14-sha1",
      "PidFile=none",
      ...Object.entries(files).map(([name, file]) => `${name}=${join(loopback.folder, file)}`),
    ];
    loopback.start(SSHD, ["-D", "-f", "/dev/null", ...settings.flatMap((one) => ["-o", one])]);
    loopback.routes.set(`machine.example:${port}`, port);
    await vi.waitFor(
      () =>
        new Promise((resolve, reject) =>
          connect(port, "127.0.0.1")
            .on("data", function () {
              resolve(this.destroy());
            })
            .on("error", reject),
        ),
      30_000,
    );
  });

  function machine(provisioners, settings = {}, files = {}) {
    const connection = {
      host: "127.0.0.1",
      port,
      user: username,
      private_key: read("user"),
      timeout: "20s",
      ...settings,
    };
    const [remote, TMPDIR] = [scratch(), scratch()];
    const lines = Object.entries({ script_path: `${remote}/run_%RAND%.sh`, ...connection }).map(
      ([name, value]) => `${name} = ${JSON.stringify(value)}`,
    );
    const main = `resource "terraform_data" "a" {\n connection {\n${lines.join("\n")}\n}\n${provisioners.replaceAll("REMOTE", remote)}\n}`;
    const place = project({ "main.tf": main, ...files }, undefined);
    return { ...place, remote, TMPDIR, apply: (env) => place.run("apply -auto-approve", { env: { TMPDIR, ...env } }) };
  }

  const inline = (command, more = "") => `provisioner "remote-exec" {\n inline = [${command}]\n${more}\n}\n`;
  const file = (settings) => `provisioner "file" {\n${settings}\n}\n`;

  test("copies text, files and directories, runs scripts in order, and leaves no secret behind", async () => {
    const { apply, remote, TMPDIR } = machine(
      file('content = "Zoë"\ndestination = "REMOTE/it\'s $(touch x)"') +
        file('source = "tree"\ndestination = "REMOTE"') +
        inline('"mkdir REMOTE/flat"') +
        file('source = "tree/"\ndestination = "REMOTE/flat"') +
        inline('"cd REMOTE", "cat it* tree/inner/a flat/inner/a; echo"') +
        'provisioner "remote-exec" { scripts = ["one.sh", "two.sh"] }',
      {},
      { "tree/inner/a": "-deep", "tree/empty": "", "one.sh": "echo first", "two.sh": "#!/bin/sh\necho second" },
    );
    expect(await apply()).toEqual({
      status: 0,
      output: expect.stringMatching(/\(remote-exec\): Zoë-deep-deep\n[\s\S]*: first\n[\s\S]*: second\n/),
    });
    const scripts = readdirSync(remote).filter((name) => name.startsWith("run_"));
    expect([scripts.map((name) => readFileSync(join(remote, name), "utf8")), readdirSync(TMPDIR)]).toEqual([
      ["", "", "", ""],
      [],
    ]);
  });

  test.each([
    ["a key in PKCS #8, with stray spaces", () => ({ private_key: pkcs8.replaceAll("\n", "\r\n  ") })],
    [
      "certificates on both sides",
      () => ({ private_key: read("signed"), certificate: read("signed-cert.pub"), host_key: read("authority.pub") }),
    ],
    [
      "a bastion",
      () => ({
        bastion_host: "localhost",
        bastion_private_key: pkcs8,
        bastion_host_key: read("host.pub"),
        host_key: read("host.pub"),
      }),
    ],
    [
      "an HTTP proxy",
      () => ({ host: "machine.example", proxy_host: "127.0.0.1", proxy_port: new URL(loopback.env.HTTP_PROXY).port }),
    ],
  ])("connects with %s", async (_, settings) => {
    expect(await machine(inline('"echo in$((1+1))"'), settings()).apply()).toEqual({
      status: 0,
      output: expect.stringMatching(/: in2\n/),
    });
  });

  test("uses an agent and forwards it, unless told not to", async () => {
    const env = { SSH_AUTH_SOCK: join(loopback.folder, "agent") };
    loopback.start("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK]);
    await vi.waitFor(
      () =>
        execFileSync("ssh-add", ["-q", "user"], {
          cwd: loopback.folder,
          env: { ...process.env, ...env },
          stdio: "pipe",
        }),
      30_000,
    );
    expect((await machine(inline('"ssh-add -l"'), { private_key: null }).apply(env)).output).toMatch(/\(ED25519\)/);
    expect(
      (await machine(inline('"true"'), { private_key: null, agent: false, timeout: "0s" }).apply(env)).output,
    ).toMatch(/Permission\s+denied/);
  });

  test.each([
    ["another host key", () => [inline('"true"'), { host_key: read("user.pub") }], /key is not the one/],
    [
      "another bastion's key",
      () => [
        inline('"true"'),
        { bastion_host: "localhost", bastion_host_key: read("user.pub"), host_key: read("host.pub") },
      ],
      /that\s+bastion_host_key/,
    ],
    ["a path in place of a key", () => [inline('"true"'), { private_key: "/path/to/key" }], /holds no key/],
    ["a key with a passphrase", () => [inline('"true"'), { private_key: read("locked") }], /has a passphrase/],
    ["a script that is killed", () => [inline('"kill -9 $$"')], /exit\s+status\s+137/],
    ["a script that fails", () => [inline('"exit 3"')], /exit\s+status\s+3/],
    [
      "a destination that is missing",
      () => [file('content = "C0644 1 x"\ndestination = "REMOTE/no/such"')],
      /Upload failed/,
    ],
    [
      "a directory's contents without a directory",
      () => [file('source = "./"\ndestination = "REMOTE/absent"')],
      /Upload failed/,
    ],
    ["a source that is missing", () => [file('source = "absent"\ndestination = "REMOTE"')], /ENOENT/],
    ["a host that would be an option", () => [inline('"true"'), { host: "-oProxyCommand=touch x" }], /must be a name/],
    ["WinRM", () => [inline('"true"'), { type: "winrm" }], /no WinRM/],
  ])("%s is an error, and taints the object", async (_, given, message) => {
    const { apply, must } = machine(...given());
    expect(await apply()).toEqual({ status: 1, output: expect.stringMatching(message) });
    expect(await must("state pull")).toMatch(/"status": "tainted"/);
  });

  test("the terminal has a size, each line of progress is shown, and a timeout without a unit is no error", async () => {
    const { status, output } = await machine(inline(`"stty size", "printf 'half\\\\rall\\\\n'"`), {
      timeout: "30",
    }).apply();
    expect([status, output]).toEqual([0, expect.stringMatching(/: 80 40\n.*: half\n.*: all\n/)]);
  });

  test("a secret hides the output, and on_failure goes on", async () => {
    const { status, output } = await machine(
      inline('sensitive(upper("echo hunter2; exit 1"))', "on_failure = continue"),
    ).apply();
    expect([status, /output suppressed/.test(output), output.includes("HUNTER2")]).toEqual([0, true, false]);
  });

  test("an interrupt ends the remote command", async () => {
    const { start, remote } = machine(
      inline('"echo $$ > REMOTE/pid.new", "mv REMOTE/pid.new REMOTE/pid", "exec sleep 120"'),
    );
    const { child, ended } = start("apply -auto-approve");
    await vi.waitUntil(() => existsSync(join(remote, "pid")), 50_000);
    child.kill("SIGTERM");
    expect((await ended).status).toBe(1);
    await vi.waitUntil(() => !isRunning(Number(readFileSync(join(remote, "pid"), "utf8"))), 20_000);
  });
}

if (existsSync(SSHD)) describeUsing(["ssh", "scp"], "remote-exec and file", withSshd);
else cannotRun("remote-exec and file", `needs ${SSHD}`);

test("one that never runs needs no connection, and is still checked", async () => {
  const main = (body) => ({
    "main.tf": `resource "terraform_data" "a" {\n count = 0\n provisioner "remote-exec" {${body}}\n}`,
  });
  await project(main('inline = ["true"]')).must("apply -auto-approve");
  expect((await project(main("")).run("validate")).output).toMatch(/Set exactly one of "inline"/);
});
