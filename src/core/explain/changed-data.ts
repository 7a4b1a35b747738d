import { isJsonObject, parseJson, writeJson } from "../../language/values/json.ts";
import type { State, StoredObject } from "../../state/state.ts";

function attributeTexts({ attributes }: StoredObject): Map<string, string> {
  const json = parseJson(attributes);
  return new Map(isJsonObject(json) ? Array.from(json, ([name, part]) => [name, writeJson(part)]) : []);
}

/** For `Plan.changedData`. It must be noted while the stored state is at hand, since a plan keeps only the new results. */
export function changedDataOf(stored: State, prior: State): Map<string, string[]> {
  const changed = new Map<string, string[]>();
  for (const { address, current } of prior.instances.values()) {
    if (address.block.mode !== "data" || !current) continue;
    const { id } = address;
    const earlier = stored.instances.get(id)?.current;
    if (!earlier) changed.set(id, []);
    if (!earlier || earlier.attributes === current.attributes) continue;
    const before = attributeTexts(earlier);
    const names = [...attributeTexts(current)].flatMap(([name, text]) =>
      (before.get(name) ?? "null") === text ? [] : name,
    );
    if (names.length > 0) changed.set(id, names);
  }
  return changed;
}
