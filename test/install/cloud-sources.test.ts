import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { PLATFORM } from "../../src/install/paths.ts";
import { gcsStandIn } from "../backends/clouds/gcs-stand-in.ts";
import { useLoopback } from "../backends/clouds/loopback.ts";
import { terraform, tofu } from "../backends/clouds/turns.ts";
import { project } from "../backends/project.ts";
import { useS3 } from "../backends/servers.ts";
import { describeWith } from "../support/tools.ts";
import { zip } from "./archives.ts";
import { providerZip, sha256 } from "./internet.ts";

const [REGISTRY, STORAGE] = ["oci.example", "storage.googleapis.com"];
const loopback = useLoopback(REGISTRY, STORAGE);

const MODULE = 'output "it" { value = "Zoë" }';
const ARCHIVE = Buffer.from(zip({ "inner/main.tf": MODULE }));

/** Gives what the module's file holds once it is installed. */
async function installed(source, options, files = {}) {
  const place = project({ "main.tf": `module "m" { source = "${source}" }`, ...files });
  await place.must("get", options);
  return readFileSync(join(place.directory, ".terraform/modules/m/inner/main.tf"), "utf8");
}

describeWith("references", "s3::", () => {
  const s3 = useS3();
  test("takes an archive or a folder, as Terraform does", async () => {
    const { bucket } = (await s3.fresh()).settings;
    await s3.call("s3", `/${bucket}/a.zip`, { method: "PUT", body: ARCHIVE });
    await s3.call("s3", `/${bucket}/tree/inner/main.tf`, { method: "PUT", body: Buffer.from(MODULE) });
    const env = { ...loopback.env, ...s3.env };
    for (const source of [`s3::${s3.url}/${bucket}/a.zip//inner`, `s3::${s3.url}/${bucket}/tree//inner`]) {
      for (const engine of [{}, terraform]) expect(await installed(source, { ...engine, env })).toBe(MODULE);
    }
    for (const host of ["s3", "s3-eu-west-1", "s3.eu-west-1"]) {
      const { must } = project({ "main.tf": `module "m" { source = "${bucket}.${host}.amazonaws.com/a.zip//inner" }` });
      await must("get", { env });
      await must("validate", terraform);
    }
    await expect(installed(`s3::${s3.url}/${bucket}/absent.zip`, { env })).rejects.toThrow(/on main.tf line 1/);
  });
});

test("gcs:: takes an archive or a folder", async () => {
  const objects = Object.entries({
    "a.zip": ARCHIVE,
    "tree/inner/main.tf": Buffer.from(MODULE),
    "bad/../x.tf": Buffer.from(""),
  });
  const bucket = objects.map(([name, bytes]) => ({ name, bytes, generation: "1", isLive: true }));
  loopback.routes.set(
    STORAGE,
    await loopback.serve(gcsStandIn(new Map([["b", bucket]]), (given) => given === "Bearer made-up")),
  );
  const options = { env: { ...loopback.env, GOOGLE_OAUTH_ACCESS_TOKEN: "made-up" } };
  const from = (path) => installed(`gcs::https://www.googleapis.com/storage/v1/b/${path}//inner`, options);
  for (const path of ["a.zip", "tree"]) expect(await from(path)).toBe(MODULE);
  await expect(from("bad")).rejects.toThrow(/outside\s+the\s+package/);
});

describe("an OCI registry", () => {
  const contents = new Map();
  const auths = { [REGISTRY]: { auth: btoa("other:wrong") }, [`${REGISTRY}/team`]: { auth: btoa("me:made-up") } };
  const DOCKER = { ".docker/config.json": JSON.stringify({ auths }) };

  function store(place, mediaType, bytes, tag = undefined) {
    const digest = `sha256:${sha256(bytes)}`;
    for (const name of [digest, tag])
      contents.set(`/v2/team/${place}/${name}`, [
        bytes,
        { "content-type": mediaType, "docker-content-digest": digest, "content-length": bytes.length },
      ]);
    return { mediaType, digest, size: bytes.length };
  }

  function publish(name, kind, artifactType, members, tag = undefined) {
    const mediaType = `application/vnd.oci.image.${kind}.v1+json`;
    const bytes = Buffer.from(
      JSON.stringify({
        schemaVersion: 2,
        mediaType,
        artifactType: `application/vnd.opentofu.${artifactType}`,
        ...members,
      }),
    );
    return {
      ...store(`${name}/manifests`, mediaType, bytes, tag),
      artifactType: `application/vnd.opentofu.${artifactType}`,
    };
  }

  const publishZip = (name, artifactType, bytes, tag) =>
    publish(
      name,
      "manifest",
      artifactType,
      {
        config: store(`${name}/blobs`, "application/vnd.oci.empty.v1+json", Buffer.from("{}")),
        layers: [store(`${name}/blobs`, "archive/zip", bytes)],
      },
      tag,
    );

  function answer({ url, headers }) {
    if (url.pathname === "/token")
      return headers.authorization === `Basic ${btoa("me:made-up")}` ? [200, { token: "issued" }] : [401];
    if (headers.authorization !== "Bearer issued")
      return [401, "", { "www-authenticate": `Bearer realm="https://${REGISTRY}/token",service="oci"` }];
    if (url.pathname.endsWith("/tags/list")) {
      return url.searchParams.has("last")
        ? [200, { tags: ["1.1.0"] }]
        : [200, { tags: ["1.0.0", "latest"] }, { link: `<${url.pathname}?last=latest>; rel="next"` }];
    }
    return url.pathname === "/v2/"
      ? [200, {}]
      : contents.has(url.pathname)
        ? [200, ...contents.get(url.pathname)]
        : [404];
  }

  beforeAll(async () => void loopback.routes.set(REGISTRY, await loopback.serve(answer)));

  describeWith("references", "gives OpenTofu and plumb the same", () => {
    test("module, by a tag or a digest", async () => {
      const { digest } = publishZip("vpc", "modulepkg", ARCHIVE, "latest");
      for (const engine of [{}, tofu]) {
        for (const query of ["", `?digest=${digest}`]) {
          expect(
            await installed(`oci://${REGISTRY}/team/vpc//inner${query}`, { ...engine, env: loopback.env }, DOCKER),
          ).toBe(MODULE);
        }
      }
    });

    test("provider, through an oci_mirror", async () => {
      const [os, architecture] = PLATFORM.split("_");
      const target = publishZip("acme/thing", "provider-target", Buffer.from(providerZip("thing", "#!/bin/sh")));
      publish(
        "acme/thing",
        "index",
        "provider",
        { manifests: [{ ...target, platform: { os, architecture } }] },
        "1.1.0",
      );
      const settings = `
        provider_installation {
          oci_mirror {
            repository_template = "${REGISTRY}/team/\${namespace}/\${type}"
            include             = ["corp.example/*/*"]
          }
        }
        oci_credentials "${REGISTRY}" {
          username = "me"
          password = "made-up"
        }`;
      const main = 'terraform {\n required_providers {\n thing = { source = "corp.example/acme/thing" }\n}\n}';
      for (const engine of [{}, tofu]) {
        const { must } = project({ "main.tf": main, "cli.tfrc": settings });
        expect(await must("init", { ...engine, env: { ...loopback.env, TF_CLI_CONFIG_FILE: "cli.tfrc" } })).toMatch(
          /Installed corp.example\/acme\/thing v1.1.0/,
        );
      }
    });
  });

  test("is not believed if a layer does not have its digest", async () => {
    publishZip("altered", "modulepkg", ARCHIVE, "latest");
    contents.set(`/v2/team/altered/blobs/sha256:${sha256(ARCHIVE)}`, [Buffer.from(zip({ "inner/main.tf": "" }))]);
    await expect(installed(`oci://${REGISTRY}/team/altered//inner`, loopback, DOCKER)).rejects.toThrow(/checksum/);
  });
});
