import type { CheckInstanceJson, CheckJson } from "../../../formats/state.ts";
import { parseAddress } from "../../../language/addresses/parse.ts";
import { compareText } from "../../../language/values/text.ts";
import type { CheckResult } from "../../../state/state.ts";
import { storedMode, unlessEmpty } from "./values.ts";

/** Splits an id such as `module.app[0].var.size` into its module, if it has one, and its name. */
function splitNamed(id: string): { readonly module: string | undefined; readonly name: string | undefined } {
  const parts = id.split(".");
  return { module: parts.slice(0, -2).join(".") || undefined, name: parts.at(-1) };
}

function blockAddress({ kind, id }: CheckResult): CheckJson["address"] {
  if (kind !== "resource")
    return { kind: kind === "output" ? "output_value" : kind, ...splitNamed(id), to_display: id };
  const { block, module } = parseAddress(id);
  const mode = block.mode === "ephemeral" ? block.mode : storedMode(block.mode);
  return { kind, mode, module: module.id || undefined, name: block.name, to_display: id, type: block.type };
}

function objectAddress(kind: CheckResult["kind"], id: string): CheckInstanceJson["address"] {
  if (kind !== "resource") return { module: splitNamed(id).module, to_display: id };
  const { key, module } = parseAddress(id);
  return { instance_key: key ?? undefined, module: module.id || undefined, to_display: id };
}

const byId = <T extends { readonly id: string }>(all: readonly T[]): T[] =>
  all.toSorted((a, b) => compareText(a.id, b.id));

export const checksJson = (checks: readonly CheckResult[]): CheckJson[] | undefined =>
  unlessEmpty(
    byId(checks).map((check) => ({
      address: blockAddress(check),
      status: check.status,
      instances: unlessEmpty(
        byId(check.objects).map(({ id, status, messages }) => ({
          address: objectAddress(check.kind, id),
          status,
          problems: unlessEmpty(messages.toSorted(compareText).map((message) => ({ message }))),
        })),
      ),
    })),
  );
