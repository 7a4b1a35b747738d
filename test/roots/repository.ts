import { execFileSync } from "node:child_process";
import { cleanEnv, project, thing } from "../cli/project.ts";

export const git = (cwd, ...args) =>
  execFileSync(
    "git",
    ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", ...args],
    {
      cwd,
      env: cleanEnv,
      encoding: "utf8",
      stdio: "pipe",
    },
  ).trim();

/** A git repository whose branch `main` holds these files. */
export function repository(files, env) {
  const made = project({ ".gitignore": ".terraform\n*.tfstate*\n", ...files }, env);
  const commit = () => {
    git(made.directory, "add", "-A");
    git(made.directory, "commit", "-qm", "change");
    return git(made.directory, "rev-parse", "HEAD");
  };
  git(made.directory, "init", "-qb", "main");
  commit();
  return {
    ...made,
    commit,
    git: (...args) => git(made.directory, ...args),
    json: (...args) => JSON.parse(made.run("roots", ...args, "-format=json").stdout),
  };
}

export const call = (name, source, ...lines) => `module "${name}" {\n  source = "${source}"\n${lines.join("\n")}\n}\n`;

/** Reads the local state of a sibling root. */
export const reading = (name, path = name) =>
  `data "terraform_remote_state" "${name}" {\n  backend = "local"\n  config = { path = "../${path}/terraform.tfstate" }\n}\n`;

/** A root whose object and output `value` hold an expression. */
export const holding = (expression, ...lines) =>
  `${thing("it", `input = ${expression}`, ...lines)}output "value" { value = terraform_data.it.output }\n`;

export const passingOn = (name, ...lines) =>
  reading(name) + holding(`data.terraform_remote_state.${name}.outputs.value`, ...lines);

export const statuses = ({ roots }) => Object.fromEntries(roots.map(({ name, status }) => [name, status]));
