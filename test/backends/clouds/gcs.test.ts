import { generateKeyPairSync, randomBytes } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { describeWith } from "../../support/tools.ts";
import { storeContract } from "../contract.ts";
import { historyContract } from "../history.ts";
import { project } from "../project.ts";
import { unique } from "../servers.ts";
import { gcsStandIn } from "./gcs-stand-in.ts";
import { useLoopback } from "./loopback.ts";
import { terraform, turnsWithTerraform } from "./turns.ts";

const ONE = { "main.tf": 'resource "terraform_data" "a" {}' };
const HOSTS = ["storage", "oauth2", "www", "sts", "iamcredentials"].map((name) => `${name}.googleapis.com`);

describe("gcs", () => {
  const loopback = useLoopback(...HOSTS);
  const buckets = new Map();
  const admits = (authorization, name) =>
    authorization === "Bearer made-up" || (authorization === "Bearer limited" && !name.includes("journal"));
  let endpoint = "";

  async function fresh(more) {
    const bucket = unique();
    buckets.set(bucket, []);
    const settings = {
      bucket,
      prefix: "my app+é",
      access_token: "made-up",
      storage_custom_endpoint: endpoint,
      ...more,
    };
    return { type: "gcs", settings, env: loopback.env };
  }

  /** Google's services of sign-in. Only the last step of each way gives the token that the storage admits. */
  function signIn({ url, headers, body }) {
    const sent = new URLSearchParams(`${body}`);
    const token = (access_token) => [200, { access_token, expires_in: 3600, token_type: "Bearer" }];
    if (sent.get("assertion") || sent.get("refresh_token") === "of gcloud") return token("made-up");
    if (sent.get("subject_token") === "of the job") return token("federated");
    const mayImpersonate =
      url.pathname.endsWith("/deployer@example.test:generateAccessToken") &&
      headers.authorization === "Bearer federated";
    return mayImpersonate
      ? [200, { accessToken: "made-up", expireTime: "2100-01-01T00:00:00Z" }]
      : [400, { error: "invalid_grant" }];
  }

  beforeAll(async () => {
    const storage = gcsStandIn(buckets, admits);
    endpoint = `http://127.0.0.1:${await loopback.serve(storage, { isSecure: false })}/storage/v1/`;
    const port = await loopback.serve((request) =>
      (request.url.host.startsWith("storage") ? storage : signIn)(request),
    );
    for (const host of HOSTS) loopback.routes.set(host, port);
  });

  storeContract({ fresh }, "gcs");
  turnsWithTerraform(fresh);
  historyContract(fresh);

  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const federated = {
    ...{ type: "external_account", audience: "pool", subject_token_type: "urn:ietf:params:oauth:token-type:jwt" },
    ...{ token_url: "https://sts.googleapis.com/v1/token", credential_source: { file: "job-token" } },
  };
  test.each([
    [
      "a key",
      {
        type: "service_account",
        client_email: "a@example.test",
        private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
      },
      {},
    ],
    ["gcloud's login", { type: "authorized_user", client_id: "a", client_secret: "b", refresh_token: "of gcloud" }, {}],
    ["a workload identity that impersonates", federated, { impersonate_service_account: "deployer@example.test" }],
  ])("signs in with %s", async (_, key, more) => {
    const backend = await fresh({ access_token: undefined, storage_custom_endpoint: undefined, ...more });
    const { must } = project({ ...ONE, "key.json": JSON.stringify(key), "job-token": "of the job" }, backend);
    await must("init", { env: { GOOGLE_APPLICATION_CREDENTIALS: "key.json" } });
    await must("apply -auto-approve", { env: { GOOGLE_CREDENTIALS: JSON.stringify(key) } });
    expect(buckets.get(backend.settings.bucket).filter(({ isLive }) => isLive)).toMatchObject([
      { name: "my app+é/default.tfstate" },
    ]);
  });

  test("a missing bucket is no empty state, and a journal that is not allowed there goes elsewhere", async () => {
    expect((await project(ONE, await fresh({ bucket: "missing" })).run("init")).output).toMatch(
      /bucket does not exist/,
    );
    const { must } = project(ONE, await fresh({ access_token: "limited" }));
    await must("init");
    expect(await must("apply -auto-approve")).toMatch(/1 added/);
  });

  test("a missing bucket is no empty state in the words of Google's testbench either", async () => {
    const gone = (request) =>
      request.url.searchParams.get("alt") ? [404, { error: { message: "Bucket b does not exist." } }] : [200, {}];
    const port = await loopback.serve(gone, { isSecure: false });
    const { run } = project(ONE, await fresh({ storage_custom_endpoint: `http://127.0.0.1:${port}/storage/v1/` }));
    expect((await run("init")).output).toMatch(/Could not read/);
  });

  describeWith("references", "with a customer's key", () => {
    test("the state and the journal have it, as Terraform expects", async () => {
      const backend = await fresh({ encryption_key: randomBytes(32).toString("base64") });
      const { must } = project(ONE, backend);
      await must("init");
      await must("apply -auto-approve");
      await must("plan -detailed-exitcode", terraform);
      const bare = buckets.get(backend.settings.bucket).filter(({ key }) => !key);
      expect(new Set(bare.map(({ name }) => name))).toEqual(new Set(["my app+é/default.tflock"]));
    });
  });
});
