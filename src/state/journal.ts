import { hash as digest } from "node:crypto";
import { parseAddress } from "../addresses/parse.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { type WritableJson, writeJson } from "../values/json.ts";
import { Fields, FormatError, reasonOf } from "./fields.ts";
import type { StateEdit } from "./recorder.ts";
import { readResources, resourcesJson } from "./resources-json.ts";
import {
  checksJson,
  doubtJson,
  notesJson,
  outputsJson,
  readCheck,
  readDoubt,
  readNotes,
  readOutputs,
} from "./sections-json.ts";
import type { DoubtfulCreate } from "./state.ts";

// A journal has one record on each line: a checksum, a space, and JSON. Records are numbered by line, from 0.

export const JOURNAL_VERSION = 1;

export type JournalRecord =
  /** The stored state that the journal starts from. `lineage` is the one that the next write will have. */
  | { readonly kind: "header"; readonly lineage: string; readonly serial: number; readonly hash: string }
  /** A provider is about to be called. Only a create leaves a `doubt`, since a refresh settles the rest. */
  | {
      readonly kind: "begin";
      readonly action: string;
      readonly address: string;
      readonly doubt: DoubtfulCreate | undefined;
    }
  | { readonly kind: "commit"; readonly edits: readonly StateEdit[]; readonly settles: number | undefined }
  /** A state with this hash, which holds all earlier records, is about to be written. */
  | { readonly kind: "snapshot"; readonly hash: string };

const CHECKSUM_LENGTH = 16;

/** Empty for no text at all. */
export const hashOf = (text: string | undefined): string => (text ? digest("sha256", text) : "");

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
  }
}

function readEdit(fields: Fields): StateEdit {
  const kind = fields.oneOf("kind", ["put", "drop", "outputs", "checks", "notes"]);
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
      return { kind, checks: fields.objects("checks").map(readCheck) };
    case "notes":
      return { kind, notes: readNotes(fields.object("notes")) };
  }
}

function recordJson(record: JournalRecord): WritableJson {
  switch (record.kind) {
    case "header":
      return { ...record, version: JOURNAL_VERSION };
    case "begin":
      return { ...record, doubt: record.doubt && doubtJson(record.doubt) };
    case "commit":
      return { ...record, edits: record.edits.map(editJson) };
    case "snapshot":
      return record;
  }
}

function readRecord(json: string): JournalRecord {
  const fields = Fields.parse(json);
  const kind = fields.oneOf("kind", ["header", "begin", "commit", "snapshot"]);
  switch (kind) {
    case "header": {
      const version = fields.count("version");
      if (version !== JOURNAL_VERSION) {
        throw new FormatError(`it has format version ${version}, and this plumb reads version ${JOURNAL_VERSION}`);
      }
      return { kind, lineage: fields.text("lineage"), serial: fields.count("serial"), hash: fields.text("hash") };
    }
    case "begin": {
      const doubt = fields.raw("doubt");
      const [action, address] = [fields.text("action"), fields.text("address")];
      return { kind, action, address, doubt: doubt ? readDoubt(Fields.parse(doubt)) : undefined };
    }
    case "commit":
      return { kind, edits: fields.objects("edits").map(readEdit), settles: fields.count("settles", 0) || undefined };
    case "snapshot":
      return { kind, hash: fields.text("hash") };
  }
}

const checksumOf = (json: string): string => hashOf(json).slice(0, CHECKSUM_LENGTH);

export function formatRecord(record: JournalRecord): string {
  const json = writeJson(recordJson(record));
  return `${checksumOf(json)} ${json}\n`;
}

/** A torn end is dropped, since nobody was told that it was safe. Damage anywhere else is a `Failure`. */
export function parseJournal(text: string, name: string): JournalRecord[] {
  const lines = text.split("\n").map((line) => {
    const json = line.slice(CHECKSUM_LENGTH + 1);
    return json && line.startsWith(checksumOf(json)) ? json : undefined;
  });
  const kept = lines.slice(0, lines.findLastIndex((json) => json !== undefined) + 1);
  return kept.map((json, number) => {
    try {
      if (json === undefined) throw new FormatError(`line ${number + 1} is damaged`);
      const record = readRecord(json);
      if ((record.kind === "header") !== (number === 0)) throw new FormatError(`line ${number + 1} is out of place`);
      return record;
    } catch (caught) {
      throw failure(
        "Unreadable state journal",
        `${name} holds the work of an interrupted run, but ${reasonOf(caught)}. Recover it with the plumb that wrote it, or move it away to go on without that work.`,
      );
    }
  });
}
