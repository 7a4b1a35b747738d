import { parseAddress } from "../../src/addresses/parse.ts";
import { openBackend } from "../../src/backends/open.ts";
import { StateSession } from "../../src/state/session.ts";
import { parseState } from "../../src/state/tfstate.ts";
import { parseJson } from "../../src/values/json.ts";
import { impliedType, valueFromJson } from "../../src/values/json-codec.ts";

export function configurationOf({ type, settings }) {
  const json = parseJson(JSON.stringify(settings));
  return { type, settings: valueFromJson(json, impliedType(json)).entries };
}

export const backendAt = (directory, backend) =>
  openBackend({ ...configurationOf(backend), directory, env: backend.env });

export const open = (store, more = {}) =>
  StateSession.open(store, { operation: "apply", lock: true, lockTimeoutMs: 0, warn() {}, ...more });

export const begin = (session, name) =>
  session.begin({ action: "create", address: parseAddress(`terraform_data.${name}`), planned: "{}" });

export function commit(session, name, begun) {
  const resource = {
    ...{ mode: "managed", type: "terraform_data", name, provider: 'provider["terraform.io/builtin/terraform"]' },
    instances: [{ schema_version: 0, attributes: { id: "Zoë 김" } }],
  };
  const [instance] = parseState(JSON.stringify({ version: 4, resources: [resource] }), "").instances.values();
  return session.commit([{ kind: "put", instance }], begun);
}

export const create = async (session, name) => commit(session, name, await begin(session, name));

export async function createAll(store, ...names) {
  const session = await open(store);
  try {
    for (const name of names) await create(session, name);
  } finally {
    await session.close();
  }
}

const namesOf = (items) => Array.from(items, ({ address }) => address.block.name).sort();

export const summary = ({ instances, notes }) => ({
  stored: namesOf(instances.values()),
  inDoubt: namesOf(notes.inDoubt),
});
