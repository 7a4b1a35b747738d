import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { PLUMB_VERSION } from "../addresses/release.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { fromTable, type Row, toTable } from "./file-table.ts";
import type { Plan } from "./plan.ts";

// A plan file is the line "plumb-plan FORMAT RELEASE SHA256", and then a deflated JSON table that holds the plan.
// The table mirrors the `Plan` type, and every later release must open it. So a new field there is optional, or else
// FORMAT goes up and `decodePlan` converts the older tables. A test holds a file of each format.
const MAGIC = "plumb-plan ";
const FORMAT = "1";

const checksum = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

export const isPlanFile = (bytes: Uint8Array): boolean =>
  Buffer.from(bytes.subarray(0, MAGIC.length)).toString("latin1") === MAGIC;

export function encodePlan(plan: Plan): Uint8Array {
  const body = deflateRawSync(JSON.stringify(toTable(plan)), { level: 1 });
  return Buffer.concat([Buffer.from(`${MAGIC}${FORMAT} ${PLUMB_VERSION} ${checksum(body)}\n`), body]);
}

export function decodePlan(bytes: Uint8Array): Plan {
  const again = 'Make the plan again with "plumb plan -out".';
  if (!isPlanFile(bytes)) throw failure("Not a plan file", `This file was not written by plumb. ${again}`);
  const bodyStart = bytes.indexOf(0x0a) + 1;
  const [format, release, sum] = Buffer.from(bytes.subarray(MAGIC.length, bodyStart)).toString().trimEnd().split(" ");
  if (bodyStart > 0 && format !== FORMAT) {
    throw failure(
      "Unsupported plan file format",
      `plumb ${release} wrote this plan in format ${format}, and this one reads format ${FORMAT}. ${again}`,
    );
  }
  const body = bytes.subarray(bodyStart);
  if (sum !== checksum(body)) {
    throw failure("Damaged plan file", `The file was cut short or altered after it was written. ${again}`);
  }
  return fromTable(JSON.parse(inflateRawSync(body).toString()) as Row[]) as Plan;
}
