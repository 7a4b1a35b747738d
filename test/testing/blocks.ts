import { thing } from "../cli/project.ts";

export const run = (name, ...lines) => `run "${name}" {\n${lines.join("\n")}\n}\n`;

export const assert = (condition, message = "no") =>
  `assert {\n  condition = ${condition}\n  error_message = "${message}"\n}`;

/** An object that is replaced when its value changes, and notes each create and delete in the file `log`. */
export const logged = (name, value) =>
  thing(
    name,
    `input = ${value}`,
    `triggers_replace = ${value}`,
    'provisioner "local-exec" { command = "echo +${self.input} >> log" }',
    'provisioner "local-exec" {\n when = destroy\n command = "echo -${self.input} >> log"\n}',
  );

export const verdicts = (output) =>
  Array.from(output.matchAll(/^ {2}run "(.*)"\.\.\. (\w+)$/gm), ([, name, word]) => `${name} ${word}`);
