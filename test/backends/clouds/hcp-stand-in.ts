// Stands in for HCP Terraform's storage of states, after its published API. The token "blind" may not read states.
import { hash } from "node:crypto";

const PAGE = 2;

const refusal = (status, detail = "not found") => [
  status,
  { errors: [{ status: `${status}`, title: detail, detail }] },
];

function page(items, query) {
  const number = Number(query.get("page[number]") ?? 1);
  const pages = Math.max(1, Math.ceil(items.length / PAGE));
  const pagination = { "current-page": number, "next-page": number < pages ? number + 1 : null, "total-pages": pages };
  return [200, { data: items.slice((number - 1) * PAGE, number * PAGE), meta: { pagination } }];
}

export function hcpStandIn() {
  const [workspaces, versions] = [[], []];
  const versionsOf = ({ id }) => versions.filter(({ workspace, bytes }) => workspace === id && bytes).reverse();

  function add(organization, name, more = {}) {
    const id = `ws-${crypto.randomUUID()}`;
    workspaces.push({ id, organization, name, mode: "local", tags: [], bindings: [], reason: undefined, ...more });
    return workspaces.at(-1);
  }

  function shown(workspace) {
    const { id, name, mode, reason, tags } = workspace;
    const [current] = versionsOf(workspace);
    return {
      id,
      type: "workspaces",
      attributes: {
        ...{ name, locked: reason !== undefined, "locked-reason": reason ?? "", "tag-names": tags },
        ...{ operations: mode !== "local", "execution-mode": mode, "terraform-version": "latest" },
      },
      relationships: { "current-state-version": { data: current ? { id: current.id, type: "state-versions" } : null } },
    };
  }

  const shownVersion = ({ id, serial, time }, { origin }) => ({
    id,
    type: "state-versions",
    attributes: {
      ...{ serial, "created-at": time, "hosted-json-state-upload-url": `${origin}/ignored` },
      ...{ "hosted-state-download-url": `${origin}/files/${id}`, "hosted-state-upload-url": `${origin}/files/${id}` },
    },
  });

  function addVersion(workspace, attributes, url) {
    const { serial, lineage, state, md5, force } = attributes;
    const [current] = versionsOf(workspace);
    const bytes = state ? Buffer.from(state, "base64") : undefined;
    if (workspace.reason === undefined) return refusal(409, "The workspace must be locked");
    if (bytes && hash("md5", bytes) !== md5) return refusal(412, "The MD5 hash does not match");
    if (current && !force && (serial <= current.serial || lineage !== current.lineage))
      return refusal(409, "The serial is not later");
    const outputs = JSON.parse(Buffer.from(attributes["json-state-outputs"] ?? "e30=", "base64"));
    versions.push({
      id: `sv-${versions.length}`,
      workspace: workspace.id,
      serial,
      lineage,
      bytes,
      outputs,
      time: new Date().toISOString(),
    });
    return [201, { data: shownVersion(versions.at(-1), url) }];
  }

  function ofOrganization(organization, { method, url: { searchParams: query } }, { data }) {
    if (method === "POST") {
      const related = (name) => data.relationships?.[name]?.data?.map(({ attributes }) => attributes) ?? [];
      const more = { tags: related("tags").map(({ name }) => name), bindings: related("tag-bindings") };
      return [
        201,
        {
          data: shown(
            add(organization, data.attributes.name, { ...more, mode: data.attributes["execution-mode"] ?? "local" }),
          ),
        },
      ];
    }
    const key = query.get("filter[tagged][0][key]");
    const found = workspaces
      .filter((one) => one.organization === organization && one.name.includes(query.get("search[name]") ?? ""))
      .filter(
        ({ tags }) =>
          (key ? undefined : query.get("search[tags]"))?.split(",").every((tag) => tags.includes(tag)) ?? true,
      )
      .filter(
        ({ bindings }) =>
          !key || bindings.some((one) => one.key === key && one.value === query.get("filter[tagged][0][value]")),
      );
    return page(found.map(shown), query);
  }

  function ofWorkspace(workspace, action, { method, url, headers }, sent) {
    if (action.endsWith("lock")) {
      const locks = action === "actions/lock";
      if (locks === (workspace.reason !== undefined))
        return refusal(409, `Unable to lock workspace. The workspace is already ${locks ? "" : "un"}locked.`);
      workspace.reason = locks ? (sent.reason ?? sent.data?.attributes?.reason ?? "") : undefined;
    }
    if (action === "state-versions") return addVersion(workspace, sent.data.attributes, url);
    if (action === "current-state-version") {
      const [current] = versionsOf(workspace);
      return current && headers.authorization !== "Bearer blind"
        ? [200, { data: shownVersion(current, url) }]
        : refusal(404);
    }
    const given = () => sent.data.map(({ attributes }) => attributes);
    if (action === "relationships/tags") return [204, void workspace.tags.push(...given().map(({ name }) => name))];
    if (action === "tag-bindings" && method === "PATCH") workspace.bindings.push(...given());
    if (action.endsWith("tag-bindings"))
      return [200, { data: workspace.bindings.map((attributes) => ({ id: "tb", type: action, attributes })) }];
    if (method !== "DELETE") return [200, { data: shown(workspace) }];
    workspaces.splice(workspaces.indexOf(workspace), 1);
    return [204];
  }

  function route(request) {
    const { method, url, headers, body } = request;
    const [, path = url.pathname] = /^\/api\/v2\/(.*)/.exec(decodeURIComponent(url.pathname)) ?? [];
    const version = versions.find(({ id }) => path.endsWith(`/${id}`));
    if (path === "ping" || path === "/ignored") return [204];
    if (path.startsWith("/files/"))
      return method === "PUT" ? [200, void Object.assign(version, { bytes: body })] : [200, version.bytes];
    if (!/^Bearer (made-up|blind)$/.test(headers.authorization)) return refusal(401, "unauthorized");
    if (version) return [200, { data: shownVersion(version, url) }];
    if (path === "account/details")
      return [200, { data: { id: "user-1", type: "users", attributes: { username: "test" } } }];
    if (path.endsWith("/entitlement-set"))
      return [200, { data: { id: "o", type: "entitlement-sets", attributes: { "state-storage": true } } }];

    const sent = body.length > 0 ? JSON.parse(body) : {};
    const filtered = ["organization", "workspace"].map((part) => url.searchParams.get(`filter[${part}][name]`));
    const [, organization = filtered[0], name = filtered[1]] =
      /^organizations\/([^/]+)\/workspaces\/?([^/]+)?/.exec(path) ?? [];
    if (organization && !name) return ofOrganization(organization, request, sent);
    const [, id, action = ""] = /^workspaces\/([^/]+)\/?(.*)/.exec(path) ?? [];
    const workspace = workspaces.find(
      (one) => one.id === id || (one.organization === organization && one.name === name),
    );
    if (!workspace) return refusal(404);
    if (path === "state-versions")
      return page(
        versionsOf(workspace).map((one) => shownVersion(one, url)),
        url.searchParams,
      );
    return ofWorkspace(workspace, action, request, sent);
  }

  function answer(request) {
    if (request.url.pathname.includes(".well-known"))
      return [200, { "tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/", "state.v2": "/api/v2/" }];
    const [status, body] = route(request);
    return [status, body, { "content-type": "application/vnd.api+json", "tfp-api-version": "2.6" }];
  }

  return { answer, add, workspaces, versionsOf };
}
