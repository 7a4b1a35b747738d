import { expect, test } from "vitest";
import { writeFiles } from "../../support/scratch.ts";
import { describeWith } from "../../support/tools.ts";
import { storeContract } from "../contract.ts";
import { project } from "../project.ts";
import { unique } from "../servers.ts";
import { providerOnCluster } from "./kubernetes-provider.ts";
import { TOKEN, useApiServer } from "./kubernetes-server.ts";
import { LARGE, terraform, turnsWithTerraform } from "./turns.ts";

const ONE = { "main.tf": 'resource "terraform_data" "a" {}' };

describeWith("kubernetes", "kubernetes", () => {
  const cluster = useApiServer();
  const kubeconfig = (user) => `
    current-context: main
    clusters: [{ name: main, cluster: { server: "${cluster.url}", certificate-authority: ${cluster.loopback.env.SSL_CERT_FILE} } }]
    contexts: [{ name: main, context: { cluster: main, user: main } }]
    users: [{ name: main, user: ${JSON.stringify(user)} }]`;

  async function fresh(more, user = { token: TOKEN }) {
    const name = unique();
    writeFiles(cluster.loopback.folder, { [name]: kubeconfig(user) });
    const env = {
      ...cluster.loopback.env,
      SSL_CERT_FILE: undefined,
      KUBE_CONFIG_PATH: `${cluster.loopback.folder}/${name}`,
    };
    return { type: "kubernetes", settings: { secret_suffix: name, labels: { team: "web" }, ...more }, env };
  }

  const secretsOf = async ({ settings }) =>
    (await cluster.call("GET", "/api/v1/namespaces/default/secrets")).items
      .map(({ metadata }) => metadata.name)
      .filter((name) => name.includes(settings.secret_suffix) || name.startsWith("plumb-draft"));

  storeContract({ fresh }, "kubernetes");
  turnsWithTerraform(fresh);
  providerOnCluster(cluster);

  describeWith("references", "a state that is too large for one Secret", () => {
    test("goes in parts that Terraform reads, and leaves none behind", async () => {
      const backend = await fresh();
      const { must } = project(LARGE, backend);
      await must("init");
      await must("apply -auto-approve -var n=2");
      expect(await secretsOf(backend)).toHaveLength(2);
      expect(await must("apply -auto-approve -var n=3", terraform)).toMatch(/1 added, 1 changed/);
      expect(await must("apply -auto-approve -var n=0")).toMatch(/3 destroyed/);
      expect(await secretsOf(backend)).toEqual([`tfstate-default-${backend.settings.secret_suffix}`]);
    }, 120_000);
  });

  test("a missing namespace is no empty state", async () => {
    expect((await project(ONE, await fresh({ namespace: "nope" })).run("init")).output).toMatch(/"nope"\s+not\s+found/);
  });

  test("a plugin signs in once for a run, from a kubeconfig or from the block", async () => {
    const apiVersion = "client.authentication.k8s.io/v1";
    const plugin = `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> calls\necho '{"status": {"token": "'$1$END'"}}'`;
    writeFiles(cluster.loopback.folder, { plugin });
    const inFile = await fresh(
      {},
      { exec: { apiVersion, command: "./plugin", args: ["made"], env: [{ name: "END", value: "-up" }] } },
    );
    const inBlock = await fresh(
      { exec: { api_version: apiVersion, command: "./plugin", args: ["made"], env: { END: "-up" } } },
      {},
    );
    for (const backend of [inFile, inBlock]) {
      const { must } = project({ ...ONE, plugin }, backend);
      await must("init");
      await must(["-c", "rm calls"], { program: "sh" });
      await must("apply -auto-approve");
      expect(JSON.parse(await must("calls", { program: "cat" }))).toMatchObject({ apiVersion, kind: "ExecCredential" });
    }
  });

  test("a role that may change only the state's own Secret and Lease is enough", async () => {
    const backend = await fresh({}, { token: "limited" });
    const secret = `tfstate-default-${backend.settings.secret_suffix}`;
    const [metadata, rbac] = [{ name: secret }, "/apis/rbac.authorization.k8s.io/v1/namespaces/default"];
    const kinds = { apiGroups: ["", "coordination.k8s.io"], resources: ["secrets", "leases"] };
    const rules = [
      { ...kinds, verbs: ["create", "list"] },
      { ...kinds, verbs: ["get", "update"], resourceNames: [secret, `lock-${secret}`] },
    ];
    await cluster.call("POST", `${rbac}/roles`, { metadata, rules });
    await cluster.call("POST", `${rbac}/rolebindings`, {
      metadata,
      subjects: [{ kind: "User", name: "limited" }],
      roleRef: { kind: "Role", name: secret },
    });
    const { must } = project(ONE, backend);
    await must("init");
    await must("apply -auto-approve");
    await must("plan -detailed-exitcode");
  });

  test("a mistake in a kubeconfig is named, and its text is not printed", async () => {
    const { run } = project(
      { ...ONE, config: 'users: [{ name: a, user: { token: "hunter2 } }]' },
      await fresh({ config_path: "config" }),
    );
    const { output } = await run("init");
    expect([/Invalid kubeconfig/.test(output), output.includes("hunter2")]).toEqual([true, false]);
  });
});
