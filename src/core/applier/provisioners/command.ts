import { StringDecoder } from "node:string_decoder";
import { type ProgramEnd, type ProgramOptions, runPiped } from "../../../system/process.ts";

const TAIL_LENGTH = 8 * 1024;
/** A carriage return ends a line of progress. At the end of a chunk, its line feed may be yet to come. */
const LINE_END = /\r*\n|\r+(?=[^\r\n])/;
const LONGEST_LINE = 64 * 1024;

/** Runs a provisioner's command, and passes on its output a line at a time. `tail` is the end of that output. */
export async function runCommand(
  launch: ProgramOptions,
  signal: AbortSignal | undefined,
  onLine: (line: string) => void,
): Promise<{ readonly end: ProgramEnd; readonly tail: string }> {
  const decoder = new StringDecoder();
  let [tail, partial] = ["", ""];
  const end = await runPiped({ ...launch, signal }, (chunk) => {
    const text = decoder.write(chunk);
    tail = (tail + text).slice(-TAIL_LENGTH);
    const lines = (partial + text).split(LINE_END);
    partial = (lines.at(-1)?.length ?? 0) > LONGEST_LINE ? "" : (lines.pop() ?? "");
    lines.forEach(onLine);
  });
  if (partial) onLine(partial);
  return { end, tail };
}

export function failureOf(end: ProgramEnd): string | undefined {
  if ("failure" in end) return `it ${end.failure}`;
  return end.status === 0 ? undefined : `exit status ${end.status}`;
}
