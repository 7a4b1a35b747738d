import { type Failure, failure } from "../base/diagnostic.ts";
import { LANGUAGE_VERSION } from "../base/release.ts";
import { lineAt } from "../base/source.ts";
import { FormatError, reasonOf } from "../formats/format-error.ts";
import { JsonError, parseJson, writeJson } from "../language/values/json.ts";
import { inBatches } from "./batches.ts";
import { NO_ENCRYPTION } from "./cipher.ts";
import { attachCopies, detachCopies } from "./copies-json.ts";
import { Fields, unknownMembers } from "./fields.ts";
import { readResources, resourcesJson } from "./resources-json.ts";
import { checksJson, notesJson, outputsJson, readCheck, readNotes, readOutputs } from "./sections-json.ts";
import type { State } from "./state.ts";
import { fromVersion3 } from "./version-3.ts";

const FORMAT_VERSION = 4;
const OLDEST_VERSION = 3;

/** `name` says where the text came from, for the `Failure` that any flaw in it causes. */
export function parseState(text: string, name: string): State {
  const json = text.replace(/^\uFEFF/, "");
  try {
    return decodeInBatches(json) ?? decodeState(Fields.parse(json));
  } catch (caught) {
    const reason = reasonOf(caught);
    const place =
      caught instanceof JsonError && !isJson(json)
        ? ` on line ${lineAt({ name, text: json }, caught.offset).number}`
        : "";
    throw (
      otherFormat(json, name) ??
      failure("unreadable-state-file", `${name} is damaged, or is not a state file: ${reason}${place}.`)
    );
  }
}

function decodeInBatches(json: string): State | undefined {
  try {
    const parts = inBatches(json);
    return parts?.fields.raw("version") === `${FORMAT_VERSION}`
      ? decodeCurrent(parts.fields, parts.resources)
      : undefined;
  } catch (caught) {
    // The whole text is parsed next, which finds the flaw in its true place, or none.
    reasonOf(caught);
    return undefined;
  }
}

function decodeState(fields: Fields): State {
  const version = fields.count("version");
  if (version === OLDEST_VERSION) return decodeState(Fields.parse(fromVersion3(fields)));
  if (version !== FORMAT_VERSION) throw new FormatError("it has another format");
  return decodeCurrent(fields, fields.objects("resources"));
}

function decodeCurrent(fields: Fields, resources: Iterable<Fields>): State {
  if (fields.has("encrypted_data")) throw new FormatError("it has another format");
  const own = fields.object("plumb");
  const state = {
    lineage: fields.text("lineage", ""),
    serial: fields.count("serial", 0),
    instances: readResources(resources),
    outputs: readOutputs(fields.object("outputs")),
    checks: fields.objects("check_results").flatMap(readCheck),
    notes: readNotes(own),
    writtenBy: fields.text("terraform_version", "") || undefined,
    unknownFields: fields.rest(),
  };
  return attachCopies(state, own.object("copied_secrets"));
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
  const unsupported = (detail: string): Failure => failure("unsupported-state-file-format", `${name} ${detail}`);
  if (fields.raw("encrypted_data")) {
    return unsupported(`is encrypted. ${NO_ENCRYPTION}`);
  }
  const version = Number(fields.raw("version") ?? Number.NaN);
  if (Number.isNaN(version) || version === OLDEST_VERSION || version === FORMAT_VERSION) return undefined;
  const remedy = version < FORMAT_VERSION ? "An apply with Terraform 0.13 converts it." : "It needs a newer plumb.";
  return unsupported(
    `has format version ${version}, and plumb reads versions ${OLDEST_VERSION} and ${FORMAT_VERSION}. ${remedy}`,
  );
}

const NO_RESOURCES = '\n  "resources": []';

/** The text that Terraform would write, apart from its version and the `plumb` key, a resource at a time. */
export function* statePieces(state: State): Generator<string> {
  const { bare, json: copies } = detachCopies(state);
  const notes = notesJson(state.notes);
  const file = {
    version: FORMAT_VERSION,
    terraform_version: LANGUAGE_VERSION,
    serial: state.serial,
    lineage: state.lineage,
    outputs: outputsJson(bare.outputs),
    resources: [],
    check_results: checksJson(state.checks),
    plumb: copies ? { ...notes, copied_secrets: copies } : notes,
    ...unknownMembers(state.unknownFields),
  };
  const text = writeJson(file, "  ");
  const end = text.indexOf(NO_RESOURCES) + NO_RESOURCES.length - "]".length;
  let separator = "";
  yield text.slice(0, end);
  for (const resource of resourcesJson(bare.instances.values())) {
    yield `${separator}\n    ${writeJson(resource, "  ", "    ")}`;
    separator = ",";
  }
  yield `${separator && "\n  "}${text.slice(end)}\n`;
}

export const formatState = (state: State): string => [...statePieces(state)].join("");
