import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Failure, failure } from "../diagnostics/diagnostic.ts";
import type { Lock, LockRefusal, LockRequest, StateStore } from "../state/store.ts";
import { boolType, mapType, numberType, stringType } from "../values/type.ts";
import { type BackendKind, DEFAULT_WORKSPACE, type Place } from "./backend.ts";
import { onDisk } from "./files.ts";
import { releaseLockFile, tryLockFile } from "./lock-file.ts";
import { isProvablyGone } from "./process-identity.ts";
import { localJournal, localPath, rescueFile } from "./remote/local-files.ts";
import { claimOf, type LockInfo, newLockInfo, parseLockInfo, refusalBy, tookOver } from "./remote/lock-info.ts";
import { proxiesOf } from "./remote/proxy.ts";
import { type Reply, safeName, sender } from "./remote/request.ts";
import type { Settings } from "./settings.ts";

const TEXT_SETTINGS = [
  ...["address", "update_method", "lock_address", "lock_method", "unlock_address", "unlock_method"],
  ...["username", "password", "client_ca_certificate_pem", "client_certificate_pem", "client_private_key_pem"],
];

const noWorkspaces = (): Failure =>
  failure(
    "Workspaces not supported",
    'The "http" backend has only the default workspace. Use an address for each state.',
  );

export const httpBackend: BackendKind = {
  settings: {
    ...Object.fromEntries(TEXT_SETTINGS.map((name) => [name, stringType])),
    ...{ retry_max: numberType, retry_wait_min: numberType, retry_wait_max: numberType },
    skip_cert_verification: boolType,
  },
  extraSettings: { headers: mapType(stringType) },
  open(settings, place) {
    const server = serverOf(settings, place);
    return {
      store(workspace) {
        if (workspace !== DEFAULT_WORKSPACE) throw noWorkspaces();
        return httpStore(server, place);
      },
      workspaces: async () => [DEFAULT_WORKSPACE],
      async createWorkspace(name) {
        if (name !== DEFAULT_WORKSPACE) throw noWorkspaces();
      },
      deleteWorkspace: () => Promise.reject(noWorkspaces()),
    };
  },
};

type Route = { readonly method: string; readonly url: URL };

type Server = {
  readonly update: Route;
  readonly lock: Route | undefined;
  readonly unlock: Route | undefined;
  /** Rejects unless the reply has one of the `accepted` statuses. */
  call(route: Route, accepted: readonly number[], body?: string): Promise<Reply>;
};

const MAX_REDIRECTS = 5;

function serverOf(settings: Settings, { env }: Place): Server {
  const variable = (name: string): string => `TF_HTTP_${name.toUpperCase()}`;
  const text = (name: string): string | undefined => settings.text(name, variable(name));
  const count = (name: string): number | undefined => settings.count(name, variable(name));
  const route = (address: string, method: string): Route | undefined => {
    const url = settings.url(address, variable(address));
    return url && { url, method };
  };
  const address = settings.required("address", variable("address"));
  const [cert, key] = [text("client_certificate_pem"), text("client_private_key_pem")];
  if (!cert !== !key) throw settings.invalid("client_certificate_pem", 'goes together with "client_private_key_pem"');
  const send = sender({
    proxies: proxiesOf(env),
    tls: {
      cert,
      key,
      ca: text("client_ca_certificate_pem"),
      rejectUnauthorized: !settings.flag("skip_cert_verification"),
    },
    retries: count("retry_max") ?? 2,
    firstPauseMs: (count("retry_wait_min") ?? 1) * 1000,
    longestPauseMs: (count("retry_wait_max") ?? 30) * 1000,
  });
  const user = text("username");
  const credentials = {
    ...Object.fromEntries(settings.pairs("headers")),
    ...(user && { authorization: `Basic ${Buffer.from(`${user}:${text("password") ?? ""}`).toString("base64")}` }),
  };
  return {
    update: route("address", text("update_method") ?? "POST") ?? { method: "POST", url: new URL(address) },
    lock: route("lock_address", text("lock_method") ?? "LOCK"),
    unlock: route("unlock_address", text("unlock_method") ?? "UNLOCK"),
    async call({ method, url: first }, accepted, body) {
      const md5 = body && createHash("md5").update(body).digest("base64");
      const about = md5 && { "content-type": "application/json", "content-md5": md5 };
      for (let url = first, redirects = 0; ; redirects++) {
        const headers = { ...(url.origin === first.origin && credentials), ...about };
        const reply = await send(() => ({ method, url, headers, body }));
        if (accepted.includes(reply.status)) return reply;
        // After the other redirects a client turns to GET, and the write would seem to succeed without happening.
        const follows = (body ? [307, 308] : [301, 302, 303, 307, 308]).includes(reply.status);
        const { location = "" } = reply.headers;
        const next = follows && location && URL.canParse(location, url.href) && new URL(location, url);
        if (!next || redirects === MAX_REDIRECTS || ![url.protocol, "https:"].includes(next.protocol)) {
          const advice = reply.status === 401 || reply.status === 403 ? " Check the username and password." : "";
          throw failure(
            "Request to the state server failed",
            `${method} ${safeName(url)} gave HTTP ${reply.status}.${advice}`,
          );
        }
        url = next;
      }
    },
  };
}

const SUCCESS = [200, 201, 204];
const HELD = [409, 423];

/** A server that keeps a state as JSON, and not as text, gives back other bytes than it was given. */
function sameJson(a: string, b: string): boolean {
  try {
    return a === b || isDeepStrictEqual(JSON.parse(a), JSON.parse(b));
  } catch {
    return false;
  }
}

function httpStore({ update, lock, unlock, call }: Server, place: Place): StateStore {
  const name = safeName(update.url);
  const lockPath = localPath(place, update.url.href, "lock");
  const onLockFile = <T>(work: () => Promise<T>): Promise<T> =>
    onDisk("Error acquiring the state lock", `${lockPath} cannot be written`, work);
  let held: LockInfo | undefined;
  let written: string | undefined;

  const unlockServer = async (info: LockInfo, accepted = SUCCESS): Promise<unknown> =>
    unlock && call(unlock, accepted, JSON.stringify(info));

  /** Gives the other holder, if there is one. A retry may find the lock that its own first attempt took. */
  async function lockServer(info: LockInfo): Promise<LockInfo | undefined> {
    const reply = lock && (await call(lock, [...SUCCESS, ...HELD], JSON.stringify(info)));
    const holder = reply && HELD.includes(reply.status) ? parseLockInfo(reply.text) : undefined;
    return holder?.ID === info.ID ? undefined : holder;
  }

  /** The journal is a local file, so a lock file guards it whether or not the server has locks. */
  async function tryLock({ operation, warn }: LockRequest): Promise<Lock | LockRefusal> {
    const local = await onLockFile(async () => {
      await mkdir(dirname(lockPath), { recursive: true });
      return tryLockFile(lockPath, operation);
    });
    if (!local.taken)
      return { refusal: `${name} is locked by process ${local.holder?.pid ?? "?"}, through ${lockPath}.` };
    const releaseLocal = (): Promise<void> => onLockFile(() => releaseLockFile(lockPath, local.holder));
    const info = { ...newLockInfo(operation, "", place.env), ID: local.holder.id };
    try {
      let holder = await lockServer(info);
      const claim = holder && claimOf(holder);
      // Some servers keep only the ID of a lock, which the lock file of a dead run in this directory has too.
      if (holder && unlock && (holder.ID === local.from?.id || (claim && isProvablyGone(claim)))) {
        const dead = holder;
        await unlockServer(dead, [...SUCCESS, ...HELD]);
        holder = await lockServer(info);
        if (!holder) warn(tookOver(dead, "which is no longer running"));
      }
      if (holder) return refusalBy(holder, name);
      held = info;
    } finally {
      if (held !== info) await releaseLocal();
    }
    return {
      async release() {
        held = undefined;
        if (lock) await unlockServer(info);
        await releaseLocal();
      },
    };
  }

  return {
    name,
    isRemote: true,
    wantsPromptSnapshots: true,
    journal: localJournal(place, update.url.href),
    rescue: rescueFile(place),
    tryLock,
    async read() {
      const { status, text } = await call({ ...update, method: "GET" }, [200, 204, 404]);
      if (status !== 200 || text === "") return undefined;
      return written && sameJson(text, written) ? written : text;
    },
    async write(text) {
      const url = new URL(update.url);
      if (held && lock) url.searchParams.set("ID", held.ID);
      await call({ ...update, url }, SUCCESS, text);
      written = text;
    },
    async forceUnlock(ID) {
      if (!unlock) throw failure("Failed to unlock state", 'The backend has no "unlock_address".');
      await unlockServer({ ...newLockInfo("", "", place.env), ID, Info: "" });
    },
  };
}
