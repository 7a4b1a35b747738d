// The Secrets and Leases of one namespace. Kubernetes' client for Node takes 1.4 seconds to load, and these are five calls.
import { onceItSucceeds } from "../../../base/concurrency.ts";
import { type Failure, failure } from "../../../base/diagnostic.ts";
import type { BackendContext } from "../backend.ts";
import { AccessDenied } from "../journals/placement.ts";
import { asQuoted, type Reply, timeOf } from "../service.ts";
import type { BackendSettings } from "../settings.ts";
import { accessOf } from "./kubeconfig.ts";
import { signedIn } from "./sign-in.ts";

type Texts = Readonly<Record<string, string | undefined>>;

export type KubeObject = {
  readonly metadata: {
    readonly name: string;
    readonly resourceVersion?: string | undefined;
    readonly labels?: Texts | undefined;
    readonly annotations?: Texts | undefined;
  };
  /** Of a Secret, in base64. */
  readonly data?: Texts | undefined;
  /** Of a Lease. */
  readonly spec?: { readonly holderIdentity?: string | undefined } | undefined;
};

type Kind = keyof typeof KINDS;

export type Cluster = {
  readonly namespace: string;
  get(kind: Kind, name: string): Promise<{ readonly found: KubeObject | undefined; readonly time: number | undefined }>;
  list(kind: Kind, labels: Texts): Promise<KubeObject[]>;
  /** Replaces the object's `resourceVersion`, or without one creates it. Undefined if it is not as expected. */
  save(kind: Kind, object: KubeObject): Promise<KubeObject | undefined>;
  /** Does nothing if the object is missing, or has another version than the expected one. */
  delete(kind: Kind, name: string, expected?: string): Promise<void>;
};

const KINDS = {
  Secret: { apiVersion: "v1", group: "api/v1", plural: "secrets" },
  Lease: { apiVersion: "coordination.k8s.io/v1", group: "apis/coordination.k8s.io/v1", plural: "leases" },
} as const;

function jsonIn({ body }: Reply): Partial<{ kind: string; message: string; items: KubeObject[] }> {
  try {
    return Object(JSON.parse(body.toString()));
  } catch {
    return {};
  }
}

function refused(reply: Reply): Failure {
  const detail = `Kubernetes answered ${reply.url.pathname} with HTTP ${reply.status}. ${asQuoted(jsonIn(reply).message ?? "")}`;
  const problem = failure("request-to-kubernetes-failed", detail);
  return reply.status === 403 ? new AccessDenied(problem.diagnostics) : problem;
}

export function connectToCluster(settings: BackendSettings, context: BackendContext): Cluster {
  const namespace = settings.text("namespace", "KUBE_NAMESPACE") ?? "default";
  const connection = onceItSucceeds(async () => {
    const access = await accessOf(settings, context);
    const server = access.server?.replace(/^(?!\w+:\/\/)/, "https://").replace(/\/?$/, "/");
    if (server && URL.canParse(server)) return { server, send: signedIn(access, context) };
    throw failure(
      "missing-required-argument",
      'The backend knows of no cluster. Set "config_path", or KUBE_CONFIG_PATH.',
    );
  });

  /** A failure that is among the `expected` gives no object. It must come from the API itself, and not from a proxy. */
  async function call(method: string, kind: Kind, rest: string, expected: readonly number[], sent?: object) {
    const { server, send } = await connection();
    const { group, plural } = KINDS[kind];
    const url = new URL(`${group}/namespaces/${encodeURIComponent(namespace)}/${plural}${rest}`, server);
    const headers = { accept: "application/json", "content-type": "application/json" };
    const reply = await send({ method, url, headers, body: sent && JSON.stringify(sent) });
    const json = jsonIn(reply);
    if (!json.kind || (reply.status >= 300 && !expected.includes(reply.status))) throw refused(reply);
    return {
      found: reply.status < 300 ? (json as typeof json & KubeObject) : undefined,
      time: timeOf(reply.headers.date),
    };
  }

  /** The API says the same of a missing Secret in a missing namespace. Few accounts may ask, so only a 404 counts. */
  const requireNamespace = onceItSucceeds(async () => {
    const { server, send } = await connection();
    const reply = await send({
      method: "GET",
      url: new URL(`api/v1/namespaces/${encodeURIComponent(namespace)}`, server),
    });
    if (reply.status === 404 && jsonIn(reply).kind) throw refused(reply);
  });

  const named = (name: string): string => `/${encodeURIComponent(name)}`;
  return {
    namespace,
    async get(kind, name) {
      const reading = await call("GET", kind, named(name), [404]);
      if (!reading.found && kind === "Secret") await requireNamespace();
      return reading;
    },
    async list(kind, labels) {
      const labelSelector = Object.entries(labels)
        .map((label) => label.join("="))
        .join();
      return (await call("GET", kind, `?${new URLSearchParams({ labelSelector })}`, [])).found?.items ?? [];
    },
    async save(kind, object) {
      const { name, resourceVersion } = object.metadata;
      const sent = { ...object, kind, apiVersion: KINDS[kind].apiVersion };
      return (
        await (resourceVersion ? call("PUT", kind, named(name), [404, 409], sent) : call("POST", kind, "", [409], sent))
      ).found;
    },
    delete: async (kind, name, resourceVersion) =>
      void (await call("DELETE", kind, named(name), [404, 409], { preconditions: { resourceVersion } })),
  };
}
