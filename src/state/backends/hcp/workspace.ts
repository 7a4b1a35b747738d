// One workspace of HCP Terraform, as a place for a state.
import { hash } from "node:crypto";
import { onceItSucceeds } from "../../../base/concurrency.ts";
import { failure } from "../../../base/diagnostic.ts";
import { isJsonObject, type Json, parseJson, writeJson } from "../../../language/values/json.ts";
import type { History } from "../../store.ts";
import type { Versioned } from "../locks/lease.ts";
import type { Api, Resource } from "./api.ts";

/** `reason` is undefined if the service does not give it. */
type WorkspaceStatus = {
  readonly runsRemotely: boolean;
  readonly isLocked: boolean;
  readonly reason: string | undefined;
};

export type HcpWorkspace = {
  readonly name: string;
  /** What the other engines call its lock. */
  readonly lockId: string;
  status(): Promise<WorkspaceStatus>;
  /** False if it is locked already. */
  lock(reason: string): Promise<boolean>;
  /** One attempt. The request names no lock, so one that came twice could end the next holder's. */
  unlock(): Promise<void>;
  forceUnlock(): Promise<void>;
  current(): Promise<Versioned | undefined>;
  /** Gives the new version's id, or undefined if the service holds it to be out of date. */
  addVersion(text: string, replaces: string | undefined): Promise<string | undefined>;
  delete(): Promise<void>;
  readonly history: History;
};

export const workspacePath = (organization: string, name = ""): string =>
  `organizations/${encodeURIComponent(organization)}/workspaces${name && `/${encodeURIComponent(name)}`}`;

export const nameOfWorkspace = ({ host }: Api, organization: string, workspace: string): string =>
  `the workspace ${host}/${organization}/${workspace}`;

const base64 = (text: string): string => Buffer.from(text).toString("base64");

/** An encrypted state has its serial and lineage in clear too, and no outputs. */
function headOf(text: string): { serial: number; lineage: string; outputs: Json | undefined } {
  const json = parseJson(text);
  const field = (name: string): Json | undefined => (isJsonObject(json) ? json.get(name) : undefined);
  const outputs = field("outputs");
  const withMark = (output: Json): Json => (isJsonObject(output) ? new Map([["sensitive", false], ...output]) : output);
  return {
    serial: Number(writeJson(field("serial") ?? 0)),
    lineage: `${field("lineage") ?? ""}`,
    outputs:
      outputs && isJsonObject(outputs)
        ? new Map(Array.from(outputs, ([name, one]) => [name, withMark(one)]))
        : undefined,
  };
}

/** `admit` may refuse the workspace, before its first use. */
export function workspaceIn(
  api: Api,
  organization: string,
  workspace: string,
  admit: (workspace: string) => Promise<void>,
): HcpWorkspace {
  const lockId = `${organization}/${workspace}`;
  const name = nameOfWorkspace(api, organization, workspace);
  let downloaded: Versioned | undefined;
  let isDeleted = false;

  async function show(): Promise<Resource> {
    const found = await api.call("GET", workspacePath(organization, workspace), { expected: [404] });
    if (found) return found;
    const detail = `${api.host} has no workspace ${lockId}, or the token may not read it. "plumb workspace list" gives those that it has.`;
    throw failure({ code: "workspace-doesn-t-exist", summary: `Workspace "${workspace}" doesn't exist` }, detail);
  }

  const path = onceItSucceeds(async () => {
    const { id } = await show();
    await admit(workspace);
    return `workspaces/${id}`;
  });
  const act = async (action: string, options: Parameters<Api["call"]>[2]) =>
    api.call("POST", `${await path()}/actions/${action}`, { expected: [409], body: {}, ...options });

  /** A version never changes. */
  async function textOf({ id, attributes }: Resource): Promise<Versioned> {
    if (downloaded?.version !== id)
      downloaded = { version: id, text: await api.download(`${attributes["hosted-state-download-url"]}`) };
    return downloaded;
  }

  const currentVersion = async () => api.call("GET", `${await path()}/current-state-version`, { expected: [404] });

  return {
    name,
    lockId,
    async status() {
      // It is deleted under its lock, which goes with it.
      if (isDeleted) return { runsRemotely: false, isLocked: false, reason: undefined };
      const { attributes } = await show();
      const { "execution-mode": mode, "locked-reason": reason } = attributes;
      return {
        runsRemotely: mode ? mode !== "local" : attributes.operations === true,
        isLocked: attributes.locked === true,
        reason: reason === undefined ? undefined : `${reason ?? ""}`,
      };
    },
    lock: async (reason) => !!(await act("lock", { body: { reason } })),
    unlock: async () => void (await act("unlock", { retries: 0, expected: [404, 409] })),
    forceUnlock: async () => void (await act("force-unlock", { retries: 0 })),
    async current() {
      const version = await currentVersion();
      if (version) return textOf(version);
      // A token that may not read states gets the same answer as if there were none.
      if (!(await show()).relationships["current-state-version"]?.data) return undefined;
      const again = await currentVersion();
      if (again) return textOf(again);
      throw failure("failed-to-read-state", `The token may not read the state of ${name}.`);
    },
    async addVersion(text, replaces) {
      const [{ serial, lineage, outputs }, old] = [headOf(text), replaces ? headOf(replaces) : undefined];
      const attributes = {
        ...{ serial, lineage, md5: hash("md5", text), state: base64(text) },
        "json-state-outputs": outputs && base64(writeJson(outputs)),
        // Only a push or a migration that the user has confirmed changes the lineage.
        force: old !== undefined && old.lineage !== lineage,
      };
      const body = { data: { type: "state-versions", attributes } };
      const created = await api.call("POST", `${await path()}/state-versions`, { body, expected: [409, 412] });
      if (created) downloaded = { version: created.id, text };
      return created?.id;
    },
    async delete() {
      await api.call("DELETE", await path(), { expected: [200, 204] });
      isDeleted = true;
    },
    history: {
      async list() {
        await path();
        const query = {
          "filter[organization][name]": organization,
          "filter[workspace][name]": workspace,
          "filter[status]": "finalized",
        };
        return (await api.list("state-versions", query)).map(({ id, attributes }) => ({
          id,
          time: new Date(`${attributes["created-at"]}`),
        }));
      },
      async read(id) {
        const version = await api.call("GET", `state-versions/${encodeURIComponent(id)}`, { expected: [404] });
        return version && (await textOf(version)).text;
      },
    },
  };
}
