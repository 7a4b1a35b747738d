import { emptyState } from "../../state/state.ts";
import { formatState } from "../../state/tfstate.ts";
import {
  type BackendKind,
  checkDeletable,
  checkWorkspaceName,
  DEFAULT_WORKSPACE,
  withDefaultFirst,
} from "../backend.ts";
import { connectToAws } from "./aws.ts";
import { openBucket } from "./bucket.ts";
import { EXTRA_SETTINGS, SETTINGS } from "./settings.ts";
import { s3Store } from "./store.ts";

export const s3Backend: BackendKind = {
  settings: SETTINGS,
  extraSettings: EXTRA_SETTINGS,
  open(settings, place) {
    const key = settings.required("key");
    const folder = settings.has("workspace_key_prefix") ? settings.text("workspace_key_prefix") : "env:";
    for (const [name, path] of Object.entries({ key, workspace_key_prefix: folder })) {
      if (path?.split("/").some((segment) => /^\.{0,2}$/.test(segment))) {
        throw settings.invalid(name, 'must not start or end with "/", nor have an empty, "." or ".." part');
      }
    }
    const prefix = folder ? `${folder}/` : "";
    const aws = connectToAws(settings, place);
    const bucket = openBucket(aws, settings);
    const store = (workspace: string): ReturnType<typeof s3Store> =>
      s3Store(
        { aws, bucket, settings, place },
        workspace === DEFAULT_WORKSPACE ? key : `${prefix}${checkWorkspaceName(workspace)}/${key}`,
      );
    return {
      store,
      async workspaces() {
        const found = (await bucket.list(prefix)).map((other) => /^([^/]+)\/(.*)$/s.exec(other.slice(prefix.length)));
        return withDefaultFirst(found.flatMap((match) => (match?.[2] === key && match[1]) || []));
      },
      async createWorkspace(name) {
        const created = store(name);
        if ((await created.read()) === undefined) await created.write(formatState(emptyState));
      },
      deleteWorkspace: async (name) => store(checkDeletable(name)).delete(),
    };
  },
};
