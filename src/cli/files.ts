import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { failure } from "../diagnostics/diagnostic.ts";
import { encodePlan } from "../plan/file.ts";
import type { Plan } from "../plan/plan.ts";

/** Such as "no such file or directory". What is not an error of the system is thrown again. */
export function systemReason(caught: unknown): string {
  const reason = getSystemErrorMap().get((caught as NodeJS.ErrnoException).errno ?? 0)?.[1];
  if (reason === undefined) throw caught;
  return reason;
}

const ZIP_SIGNATURE = "PK\x03\x04";

function refuseZip(bytes: Buffer, name: string): Buffer {
  if (bytes.toString("latin1", 0, ZIP_SIGNATURE.length) !== ZIP_SIGNATURE) return bytes;
  throw failure(
    "Plan file is from another engine",
    `${name} is a zip archive, as Terraform and OpenTofu save plans. plumb applies only its own. ` +
      '"plumb guard" takes what "show -json" of the other engine prints for it.',
  );
}

/** The bytes of a plan or state file that the user named. */
export function readSavedFile(path: string, summary: string): Buffer {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (caught) {
    const hint = statSync(path, { throwIfNoEntry: false })?.isDirectory()
      ? " To work in another directory, use -chdir."
      : "";
    throw failure(summary, `${path}: ${systemReason(caught)}.${hint}`);
  }
  return refuseZip(bytes, path);
}

/** A plan holds secrets, so only its owner may read it, whatever the mode of the file that it replaces. */
export function savePlan(path: string, plan: Plan): void {
  const bytes = encodePlan(plan);
  const draft = `${path}.${process.pid}.tmp`;
  try {
    // Renaming over a device or a pipe, such as /dev/null, would replace it.
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) writeFileSync(path, bytes);
    else {
      try {
        writeFileSync(draft, bytes, { mode: 0o600, flag: "wx" });
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    }
  } catch (caught) {
    throw failure("Failed to write plan file", `${path}: ${systemReason(caught)}.`);
  }
}

/** Never replaces a file. */
export function createFile(path: string, text: string, summary: string): void {
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (caught) {
    throw failure(summary, `${path}: ${systemReason(caught)}.`);
  }
}

/** As `readSavedFile`, but "-" is standard input. */
export async function readInput(path: string, summary: string): Promise<Buffer> {
  if (path !== "-") return readSavedFile(path, summary);
  const { buffer } = await import("node:stream/consumers");
  return refuseZip(await buffer(process.stdin), "The input");
}

/** Plans and states may be of any size. PowerShell redirects output as UTF-16. */
export const jsonText = (bytes: Buffer): string =>
  bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8").replace(/^\uFEFF/, "");
