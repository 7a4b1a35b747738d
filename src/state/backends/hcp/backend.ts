// The `cloud` block and the `remote` backend. They differ only in how they name the workspaces of an organization:
//
//   cloud, name = "app"        app  <->  app
//   cloud, tags = [...]        each that has the tags, under its own name
//   remote, name = "app"       default  <->  app
//   remote, prefix = "app-"    prod  <->  app-prod
import { failure } from "../../../base/diagnostic.ts";
import { getOrCreate } from "../../../base/maps.ts";
import { HCP_HOST } from "../../../language/addresses/provider.ts";
import { dynamicType, stringType } from "../../../language/values/type.ts";
import {
  type Backend,
  type BackendKind,
  checkWorkspaceName,
  DEFAULT_WORKSPACE,
  type OpeningContext,
} from "../backend.ts";
import type { DeletableStore } from "../leased-store.ts";
import { all, group } from "../setting-types.ts";
import type { BackendSettings } from "../settings.ts";
import { type Api, connectToApi } from "./api.ts";
import { hcpStore } from "./store.ts";
import { nameOfWorkspace, workspaceIn, workspacePath } from "./workspace.ts";

/** `sole` is the local and the remote name of the one workspace. */
type Naming = {
  readonly sole?: readonly [local: string, remote: string] | undefined;
  readonly prefix?: string | undefined;
  readonly tags?: readonly string[];
  readonly bindings?: readonly (readonly [key: string, value: string])[];
  readonly project?: string | undefined;
  /** `init` does not create what TF_WORKSPACE names, which may be misspelt. */
  readonly needsExisting?: boolean;
};

async function projectNamed(api: Api, organization: string, name: string): Promise<string> {
  const found = await api.list(`organizations/${encodeURIComponent(organization)}/projects`, { "filter[names]": name });
  const id = found.find(({ attributes }) => attributes.name === name)?.id;
  if (id) return id;
  throw failure("invalid-backend-configuration", `${organization} has no project "${name}". Create it first.`);
}

function organizationBackend(api: Api, organization: string, naming: Naming, context: OpeningContext): Backend {
  const { sole, prefix = "", tags = [], bindings = [], project } = naming;
  const projectId = async (): Promise<string | undefined> => project && projectNamed(api, organization, project);

  function remoteName(name: string): string {
    if (sole ? name === sole[0] : name !== DEFAULT_WORKSPACE) return sole?.[1] ?? prefix + checkWorkspaceName(name);
    const detail = sole
      ? `The settings name one workspace, and "${name}" is selected. Run "plumb init", and unset TF_WORKSPACE.`
      : 'There is no default workspace. Choose one with "plumb workspace select", or with TF_WORKSPACE.';
    throw failure("workspaces-not-supported", detail);
  }

  const withTags = {
    "search[tags]": tags.join(),
    ...Object.fromEntries(
      bindings.flatMap(([key, value], at) => [
        [`filter[tagged][${at}][key]`, key],
        [`filter[tagged][${at}][value]`, value],
      ]),
    ),
  };
  const isTagged = tags.length + bindings.length > 0;

  async function namesWith(filters: Readonly<Record<string, string | undefined>>): Promise<string[]> {
    const given = Object.entries({ ...filters, ...withTags }).flatMap(([name, value]) =>
      value ? [[name, value]] : [],
    );
    const found = await api.list(workspacePath(organization), Object.fromEntries(given));
    return found.map(({ attributes }) => `${attributes.name}`);
  }

  async function workspaces(): Promise<string[]> {
    if (sole) return [sole[0]];
    const names = await namesWith({ "search[name]": prefix, "filter[project][id]": await projectId() });
    return names.flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : [])).sort();
  }

  /** However it came to be named, a workspace without the tags is neither read nor written. */
  async function requireOwn(name: string): Promise<void> {
    if (!isTagged || (await namesWith({ "search[name]": name })).includes(name)) return;
    const detail = `The workspace "${name}" of ${organization} lacks the tags of this cloud block, so it may be someone else's. If it is yours, give it the tags. If not, choose another name.`;
    throw failure("invalid-workspace-selection", detail);
  }

  const find = (name: string) => api.call("GET", workspacePath(organization, name), { expected: [404] });
  const tagged = { data: tags.map((name) => ({ type: "tags", attributes: { name } })) };
  const bound = { data: bindings.map(([key, value]) => ({ type: "tag-bindings", attributes: { key, value } })) };

  const stores = new Map<string, DeletableStore>();
  const store = (name: string): DeletableStore =>
    getOrCreate(stores, name, () => hcpStore(workspaceIn(api, organization, remoteName(name), requireOwn), context));
  return {
    store,
    soleWorkspace: sole?.[0],
    startsEmpty: true,
    workspaces,
    async createWorkspace(local) {
      const name = remoteName(local);
      if (await find(name)) return requireOwn(name);
      const id = await projectId();
      const relationships = {
        project: id && { data: { type: "projects", id } },
        tags: tags.length > 0 ? tagged : undefined,
        "tag-bindings": bindings.length > 0 ? bound : undefined,
      };
      const attributes = {
        name,
        "execution-mode": "local",
        "setting-overwrites": { "execution-mode": true, "agent-pool": true },
      };
      await api.call("POST", workspacePath(organization), {
        body: { data: { type: "workspaces", attributes, relationships } },
      });
    },
    async adopt(other) {
      const start = nameOfWorkspace(api, organization, "");
      if (!isTagged || !other.name.startsWith(start)) return undefined;
      const name = other.name.slice(start.length);
      const found = await find(name);
      if (!found) return undefined;
      const path = `workspaces/${found.id}`;
      const expected = [200, 204];
      if (tags.length > 0) await api.call("POST", `${path}/relationships/tags`, { body: tagged, expected });
      if (bindings.length > 0) await api.call("PATCH", `${path}/tag-bindings`, { body: bound, expected });
      return name;
    },
    async admitSelection(name) {
      if (!naming.needsExisting || (await find(remoteName(name)))) return;
      const detail = `TF_WORKSPACE names "${name}", and ${organization} has no such workspace. Correct the name, or create the workspace.`;
      throw failure("invalid-workspace-selection", detail);
    },
    deleteWorkspace: async (name) => store(name).delete(),
  };
}

const apiOf = (settings: BackendSettings, context: OpeningContext, ...variables: string[]): Api =>
  connectToApi(settings.text("hostname", ...variables) ?? HCP_HOST, settings.text("token"), context);

export const remoteBackend: BackendKind = {
  settings: { ...all(stringType, "hostname organization token"), workspaces: group(all(stringType, "name prefix")) },
  blocks: ["workspaces"],
  open(settings, context) {
    const [name, prefix] = [settings.text("workspaces.name"), settings.text("workspaces.prefix")];
    if (!name === !prefix) throw settings.invalid("workspaces", 'needs either "name" or "prefix"');
    const naming = name ? { sole: [DEFAULT_WORKSPACE, name] as const } : { prefix };
    return organizationBackend(apiOf(settings, context), settings.required("organization"), naming, context);
  },
};

export const cloudBackend: BackendKind = {
  settings: {
    ...all(stringType, "hostname organization token"),
    workspaces: group({ ...all(stringType, "name project"), tags: dynamicType }),
  },
  blocks: ["workspaces"],
  open(settings, context) {
    const [tags, bindings] = [settings.texts("workspaces.tags"), settings.pairs("workspaces.tags")];
    const isTagged = tags.length + bindings.length > 0;
    const name = isTagged ? settings.text("workspaces.name") : settings.text("workspaces.name", "TF_WORKSPACE");
    if (!name !== isTagged)
      throw settings.invalid("workspaces", 'needs either "name" or "tags", unless TF_WORKSPACE gives the name');
    const project = settings.text("workspaces.project", "TF_CLOUD_PROJECT");
    const organization = settings.required("organization", "TF_CLOUD_ORGANIZATION");
    const naming = {
      sole: name ? ([name, name] as const) : undefined,
      tags,
      bindings,
      project,
      needsExisting: true,
    };
    return organizationBackend(apiOf(settings, context, "TF_CLOUD_HOSTNAME"), organization, naming, context);
  },
};
