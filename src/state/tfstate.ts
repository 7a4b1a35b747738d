import { LANGUAGE_VERSION } from "../addresses/release.ts";
import { type Failure, failure } from "../diagnostics/diagnostic.ts";
import { lineAt } from "../diagnostics/source.ts";
import { JsonError, parseJson, writeJson } from "../values/json.ts";
import { Fields, FormatError, reasonOf, unknownMembers } from "./fields.ts";
import { readResources, resourcesJson } from "./resources-json.ts";
import { checksJson, notesJson, outputsJson, readCheck, readNotes, readOutputs } from "./sections-json.ts";
import type { State } from "./state.ts";

const FORMAT_VERSION = 4;

/** `name` says where the text came from, for the `Failure` that any flaw in it causes. */
export function parseState(text: string, name: string): State {
  const json = text.replace(/^\uFEFF/, "");
  try {
    return decodeState(json);
  } catch (caught) {
    const reason = reasonOf(caught);
    const place =
      caught instanceof JsonError && !isJson(json)
        ? ` on line ${lineAt({ name, text: json }, caught.offset).number}`
        : "";
    throw (
      otherFormat(json, name) ??
      failure("Unreadable state file", `${name} is damaged, or is not a state file: ${reason}${place}.`)
    );
  }
}

function decodeState(json: string): State {
  const fields = Fields.parse(json);
  if (fields.count("version") !== FORMAT_VERSION || fields.names.includes("encrypted_data")) {
    throw new FormatError("it has another format");
  }
  return {
    lineage: fields.text("lineage", ""),
    serial: fields.count("serial", 0),
    instances: readResources(fields.objects("resources")),
    outputs: readOutputs(fields.object("outputs")),
    checks: fields.objects("check_results").map(readCheck),
    notes: readNotes(fields.object("plumb")),
    writtenBy: fields.text("terraform_version", "") || undefined,
    unknownFields: fields.rest(),
  };
}

function isJson(json: string): boolean {
  try {
    parseJson(json);
    return true;
  } catch {
    return false;
  }
}

/** A sound file of another format explains a failure better than the first thing in it that did not fit. */
function otherFormat(json: string, name: string): Failure | undefined {
  if (!json.trimStart().startsWith("{") || !isJson(json)) return undefined;
  const fields = Fields.parse(json);
  const unsupported = (detail: string): Failure => failure("Unsupported state file format", `${name} ${detail}`);
  if (fields.raw("encrypted_data")) {
    return unsupported("is encrypted by OpenTofu, which plumb does not support. Turn the encryption off there first.");
  }
  const version = Number(fields.raw("version") ?? Number.NaN);
  if (Number.isNaN(version) || version === FORMAT_VERSION) return undefined;
  const remedy = version < FORMAT_VERSION ? "An apply with Terraform 0.13 converts it." : "It needs a newer plumb.";
  return unsupported(`has format version ${version}, and plumb reads version ${FORMAT_VERSION}. ${remedy}`);
}

/** The bytes that Terraform would write, apart from its version and the `plumb` key. */
export function formatState(state: State): string {
  const file = {
    version: FORMAT_VERSION,
    terraform_version: LANGUAGE_VERSION,
    serial: state.serial,
    lineage: state.lineage,
    outputs: outputsJson(state.outputs),
    resources: resourcesJson(state.instances.values()),
    check_results: checksJson(state.checks),
    plumb: notesJson(state.notes),
    ...unknownMembers(state.unknownFields),
  };
  return `${writeJson(file, "  ")}\n`;
}
