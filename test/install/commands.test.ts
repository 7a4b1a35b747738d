import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { PLUMB } from "../support/tools.ts";
import { LOCK, project, requiring } from "./project.ts";

const CORP = "corp.example/acme/toy";

function start({ options: { directory, env } }, ...args) {
  const child = spawn(process.execPath, [PLUMB, ...args, "-no-color"], { cwd: directory, env });
  onTestFinished(() => child.kill("SIGKILL"));
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return { child, ended: ended.then(([[status], out, err]) => ({ status, output: out + err })) };
}

const plumb = (root, ...args) => start(root, ...args).ended;
const says = (status, phrase) => ({ status, output: expect.stringContaining(phrase) });

test("get, init, providers lock and providers mirror say what they do", async () => {
  const root = await project({ ...requiring(CORP, "~> 1.0"), "m.tf": 'module "m" { source = "./m" }', "m/a.tf": "" });
  await root.net.publish(CORP, "1.0.0");
  expect(await plumb(root, "get")).toEqual({ status: 0, output: "- m in m\n" });
  expect(await plumb(root, "init")).toEqual(says(0, `- Installed ${CORP} v1.0.0 (signed, key ID `));
  expect(await plumb(root, "init")).toEqual(says(0, `- Using previously-installed ${CORP} v1.0.0`));
  expect(await plumb(root, "init", "-upgrade", "-lockfile=readonly")).toEqual(says(1, "conflicts"));
  expect(await plumb(root, "providers", "lock", "-platform=plan9_arm")).toEqual(says(0, "has updated the lock file"));
  expect(await plumb(root, "providers", "mirror", "out")).toEqual(says(0, `- Retrieved ${CORP} v1.0.0`));
  expect(await plumb(root, "providers", "lock", "-fs-mirror=out")).toEqual(says(0, "needed no changes"));
});

test.each(["SIGINT", "SIGKILL"])(
  "after %s in a download, nothing is installed, and the next init works",
  async (signal) => {
    const root = await project(requiring(CORP));
    const { archivePlace } = await root.net.publish(CORP, "1.0.0");
    const archive = root.net.routes.get(archivePlace);
    root.net.routes.set(archivePlace, (_, response) => response.write(archive.subarray(0, 50)));
    const { child, ended } = start(root, "init");
    await expect.poll(() => root.filesIn(".terraform"), { timeout: 30_000 }).toEqual(["package.zip"]);
    child.kill(signal);
    expect((await ended).status).toBe(signal === "SIGINT" ? 1 : null);
    expect([root.has(LOCK), root.has(`.terraform/providers/${CORP}`)]).toEqual([false, false]);

    root.net.routes.set(archivePlace, archive);
    expect(await plumb(root, "init")).toEqual(says(0, "successfully initialized"));
    expect(root.filesIn(".terraform").sort()).toEqual(["LICENSE", "terraform-provider-toy"]);
  },
);
