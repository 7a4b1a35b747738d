import {
  accessSync,
  chmodSync,
  constants,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { failure, Problems } from "../../diagnostics/diagnostic.ts";
import { decodeSource, encodeLike } from "../../syntax/decode.ts";
import { formatSource } from "../../syntax/format.ts";
import { fileTooLarge, MAX_FILE_BYTES } from "../../syntax/limits.ts";
import { compareText } from "../../values/text.ts";
import { defineCommand } from "../command.ts";
import { systemReason } from "../files.ts";
import { flag } from "../flags.ts";

const FORMATTED = /\.(tf|tofu|tfvars|(tftest|tofutest|tfmock|tfquery)\.hcl)$/;
const EDITOR_LEFTOVER = /^[.#]/;
const STATUS = { failed: 2, unformatted: 3 };

export const fmtCommand = defineCommand({
  name: "fmt",
  summary: "Rewrite configuration files in the canonical style",
  details:
    'Each target is a file, a directory, or "-" for standard input. The default is the current directory. ' +
    "A file keeps its encoding and line endings.",
  args: { usage: "[TARGET...]", most: Infinity },
  flags: {
    list: flag.boolean("Do not list the files whose formatting differs", true),
    write: flag.boolean("Do not write to the files", true),
    diff: flag.boolean("Show the changes"),
    check: flag.boolean("Write nothing, and exit with 3 if any file is not formatted"),
    recursive: flag.boolean("Also format the files in subdirectories"),
  },
  async run({ flags, args, terminal, reporter }) {
    const piped = args[0] === "-" ? await buffer(process.stdin) : undefined;
    const writes = flags.write && !flags.check && !piped;
    const lists = flags.list && !piped;
    const unified = flags.diff ? await differ() : undefined;
    let differs = false;

    function format(name: string, bytes: Buffer): void {
      const source = decodeSource(name, bytes);
      const text = formatSource(source);
      if (text !== source.text) {
        differs = true;
        if (lists) terminal.out(`${name}\n`);
        if (writes) onDisk(name, "write", () => replace(name, encodeLike(bytes, text)));
        if (unified) terminal.out(unified(name, source.text, text));
      }
      if (writes || lists || flags.diff || flags.check) return;
      terminal.out(bytes.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
    }

    const problems = new Problems();
    if (piped) problems.attempt(() => format("<stdin>", piped));
    for (const target of piped ? [] : args.length > 0 ? args : ["."]) {
      for (const name of problems.attempt(() => filesOf(target, flags)) ?? []) {
        problems.attempt(() => format(name, read(name)));
      }
    }
    reporter.diagnostics(problems.all);
    return problems.failed ? STATUS.failed : flags.check && differs ? STATUS.unformatted : 0;
  },
});

async function differ(): Promise<(name: string, before: string, after: string) => string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return (name, before, after) =>
    createTwoFilesPatch(`old/${name}`, `new/${name}`, before, after, undefined, undefined, options).replace(
      /^@@ .* @@$/gm,
      // diff(1) leaves out a length of one.
      (header) => header.replaceAll(",1 ", " "),
    );
}

function onDisk<T>(name: string, verb: "read" | "write", step: () => T): T {
  try {
    return step();
  } catch (caught) {
    throw failure(`Failed to ${verb} ${name}`, `The system says: ${systemReason(caught)}.`);
  }
}

function filesOf(target: string, options: { readonly recursive: boolean }): string[] {
  const found = onDisk(target, "read", () => statSync(target, { throwIfNoEntry: false }));
  if (!found) throw failure(`No file or directory at ${target}`, "Check the path.");
  if (!found.isDirectory()) {
    if (FORMATTED.test(target)) return [target];
    throw failure("Unsupported file type", `${target} is not a .tf, .tofu, .tfvars or .tftest.hcl file.`);
  }
  return onDisk(target, "read", () => readdirSync(target, { withFileTypes: true }))
    .filter(({ name }) => !EDITOR_LEFTOVER.test(name))
    .sort((a, b) => compareText(a.name, b.name))
    .flatMap((entry) => {
      const path = join(target, entry.name);
      if (entry.isDirectory()) return options.recursive ? filesOf(path, options) : [];
      return FORMATTED.test(path) ? [path] : [];
    });
}

const read = (name: string): Buffer =>
  onDisk(name, "read", () => {
    if (statSync(name).size > MAX_FILE_BYTES) throw fileTooLarge(name);
    return readFileSync(name);
  });

/** A full disk must not cost the source. A link is followed, and the mode is kept. */
function replace(name: string, bytes: Buffer): void {
  const path = realpathSync(name);
  const draft = `${path}.${process.pid}.tmp`;
  accessSync(path, constants.W_OK);
  try {
    writeFileSync(draft, bytes, { mode: 0o600 });
    chmodSync(draft, statSync(path).mode);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
