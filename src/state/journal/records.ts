// The journal's format. Each line is one record: a checksum, a space, and JSON. docs/state.md is the specification.

import { createHash, hash as digest } from "node:crypto";
import { FormatError } from "../../formats/format-error.ts";
import { parseAddress } from "../../language/addresses/parse.ts";
import { type WritableJson, writeJson } from "../../language/values/json.ts";
import { Fields } from "../fields.ts";
import type { Fingerprint } from "../identity.ts";
import type { StateEdit } from "../recorder.ts";
import { readResources, resourcesJson } from "../resources-json.ts";
import {
  checksJson,
  doubtJson,
  notesJson,
  outputsJson,
  readCheck,
  readDoubt,
  readNotes,
  readOutputs,
  readUnfinishedAction,
  unfinishedActionJson,
} from "../sections-json.ts";
import type { DoubtfulCreate } from "../state.ts";

const JOURNAL_VERSION = 2;
export const CHECKSUM_LENGTH = 16;

export type RecordBody =
  /** The stored state that the run starts from. `lineage` is the one that its writes will have. */
  | {
      readonly kind: "header";
      readonly run: string;
      readonly lineage: string;
      readonly serial: number;
      readonly hash: string;
    }
  /** A provider is about to be called. Only a create leaves a `doubt`, since a refresh settles the rest. */
  | {
      readonly kind: "begin";
      readonly action: string;
      readonly address: string;
      readonly doubt: DoubtfulCreate | undefined;
    }
  | {
      readonly kind: "commit";
      readonly edits: readonly StateEdit[];
      readonly settles: number | undefined;
      /** The objects that the edited addresses had before, for those that had any. Version 1 does not say. */
      readonly before: ReadonlyMap<string, readonly Fingerprint[]> | undefined;
    }
  /** A state with this hash, which holds all earlier records, is about to be written. */
  | { readonly kind: "snapshot"; readonly hash: string; readonly serial: number }
  /** The state of the snapshot with this number has been written. */
  | { readonly kind: "stored"; readonly snapshot: number };

/** Records are numbered from 0, so that a missing one is noticed. */
export type JournalRecord = RecordBody & { readonly number: number };

/** A journal that a later release wrote. */
export class UnknownVersionError extends FormatError {}

const SLICE_LENGTH = 1 << 20;

/** Empty for no text at all. A long one goes in slices, which end at line breaks, so as not to be copied whole. */
export function hashOf(text: string | undefined): string {
  if (!text || text.length <= SLICE_LENGTH) return text ? digest("sha256", text) : "";
  const hash = createHash("sha256");
  for (let from = 0, to = 0; from < text.length; from = to) {
    to = text.indexOf("\n", from + SLICE_LENGTH) + 1 || text.length;
    hash.update(text.slice(from, to));
  }
  return hash.digest("hex");
}

export const checksumOf = (json: string): string => hashOf(json).slice(0, CHECKSUM_LENGTH);

function editJson(edit: StateEdit): WritableJson {
  switch (edit.kind) {
    case "put":
      return { kind: edit.kind, resources: resourcesJson([edit.instance]), address: edit.instance.address.id };
    case "drop":
      return { kind: edit.kind, address: edit.address.id };
    case "outputs":
      return { kind: edit.kind, outputs: outputsJson(edit.outputs) };
    case "checks":
      return { kind: edit.kind, checks: checksJson(edit.checks) };
    case "notes":
      return { kind: edit.kind, notes: notesJson(edit.notes) };
    case "actions":
      return { kind: edit.kind, set: edit.set.map(unfinishedActionJson), clear: edit.clear };
  }
}

function readEdit(fields: Fields): StateEdit {
  const kind = fields.oneOf("kind", ["put", "drop", "outputs", "checks", "notes", "actions"]);
  switch (kind) {
    case "put": {
      const [instance] = readResources(fields.objects("resources")).values();
      return instance ? { kind, instance } : { kind: "drop", address: parseAddress(fields.text("address")) };
    }
    case "drop":
      return { kind, address: parseAddress(fields.text("address")) };
    case "outputs":
      return { kind, outputs: readOutputs(fields.object("outputs")) };
    case "checks":
      return { kind, checks: fields.objects("checks").flatMap(readCheck) };
    case "notes":
      return { kind, notes: readNotes(fields.object("notes")) };
    case "actions":
      return { kind, set: fields.objects("set").map(readUnfinishedAction), clear: fields.texts("clear") };
  }
}

const fingerprintJson = ({ identity, content, isDeposed }: Fingerprint): WritableJson => ({
  identity,
  content,
  deposed: isDeposed || undefined,
});

const readFingerprint = (fields: Fields): Fingerprint => ({
  identity: fields.text("identity"),
  content: fields.text("content"),
  isDeposed: fields.flag("deposed"),
});

const readBefore = (fields: Fields): Map<string, Fingerprint[]> =>
  new Map(fields.names.map((address) => [address, fields.objects(address).map(readFingerprint)]));

function recordJson(record: JournalRecord): WritableJson {
  switch (record.kind) {
    case "header":
      return { ...record, version: JOURNAL_VERSION };
    case "begin":
      return { ...record, doubt: record.doubt && doubtJson(record.doubt) };
    case "commit": {
      const before = Array.from(record.before ?? [], ([id, objects]) => [id, objects.map(fingerprintJson)] as const);
      return { ...record, edits: record.edits.map(editJson), before: new Map(before) };
    }
    case "snapshot":
    case "stored":
      return record;
  }
}

function readBody(fields: Fields): RecordBody {
  const kind = fields.oneOf("kind", ["header", "begin", "commit", "snapshot", "stored"]);
  switch (kind) {
    case "header": {
      const version = fields.count("version");
      if (version > JOURNAL_VERSION) {
        throw new UnknownVersionError(
          `it has format version ${version}, and this plumb reads up to ${JOURNAL_VERSION}`,
        );
      }
      const [run, lineage] = [fields.text("run", ""), fields.text("lineage")];
      return { kind, run, lineage, serial: fields.count("serial"), hash: fields.text("hash") };
    }
    case "begin": {
      const doubt = fields.raw("doubt");
      const [action, address] = [fields.text("action"), fields.text("address")];
      return { kind, action, address, doubt: doubt ? readDoubt(Fields.parse(doubt)) : undefined };
    }
    case "commit": {
      const before = fields.names.includes("before") ? readBefore(fields.object("before")) : undefined;
      const settles = fields.count("settles", 0) || undefined;
      return { kind, edits: fields.objects("edits").map(readEdit), settles, before };
    }
    case "snapshot":
      return { kind, hash: fields.text("hash"), serial: fields.count("serial", 0) };
    case "stored":
      return { kind, snapshot: fields.count("snapshot") };
  }
}

/** Version 1 numbered its records by `line`. */
export function readRecord(json: string, line: number): JournalRecord {
  const fields = Fields.parse(json);
  return { ...readBody(fields), number: fields.count("number", line) };
}

export function formatRecord(record: JournalRecord): string {
  const json = writeJson(recordJson(record));
  return `${checksumOf(json)} ${json}\n`;
}
