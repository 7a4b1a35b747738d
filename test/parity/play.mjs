import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { startMoto } from "../support/moto.mjs";
import { normalise } from "./normalise.mjs";
import { layOut } from "./scenario.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const REFERENCES = here("../../.tools/references");
const CACHE = here("../../.tools/parity-cache");
const TIME_LIMIT_MS = 15 * 60_000;

/** A developer's own settings and credentials must not reach a scenario. */
const environment = () => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TF|AWS|PLUMB)_/.test(name))),
  PATH: join(REFERENCES, "bin") + delimiter + process.env.PATH,
  PROVIDER_MIRROR: join(REFERENCES, "mirror"),
  TF_CLI_CONFIG_FILE: join(REFERENCES, "cli.tfrc"),
  TF_INPUT: "0",
  CHECKPOINT_DISABLE: "1",
  AWS_EC2_METADATA_DISABLED: "true",
});

/** Runs a scenario with one engine. `root` is the caller's to remove. */
export async function play(scenario, engine) {
  const root = mkdtempSync(join(tmpdir(), "parity-"));
  const [work, seen] = ["work", "seen"].map((name) => join(root, name));
  for (const folder of [work, seen]) mkdirSync(folder);
  layOut(scenario, root);
  const moto = scenario.moto ? await startMoto() : undefined;
  const env = {
    ...environment(),
    ...moto?.env,
    ENGINE: engine,
    REFERENCE: scenario.reference,
    STEPS: here("steps.sh"),
    SEEN: seen,
    STAGES: join(root, "stages"),
    OUTPUT: join(root, "output"),
    LOG: join(root, "log"),
  };
  const script = `. "$STEPS"\n${scenario.script}\nobserve text "end of script" <<< reached`;
  try {
    await once(spawn("bash", ["-c", script], { cwd: work, env, stdio: "ignore", timeout: TIME_LIMIT_MS }), "close");
  } finally {
    moto?.stop();
  }
  const observations = readdirSync(seen)
    .sort()
    .map((name) => {
      const [kind, label, ...body] = readFileSync(join(seen, name), "utf8").replaceAll(work, "<dir>").split("\n");
      return { kind, label, body: normalise(kind, body.join("\n"), scenario.masks) };
    });
  return { root, observations };
}

/** What the reference engine does. It is kept until the scenario, the tools or this runner change. */
export async function referenceObservations(scenario) {
  const runner = [here("steps.sh"), here("normalise.mjs"), here("play.mjs"), join(REFERENCES, "ready")];
  const inputs = [scenario.source, ...runner.map((file) => readFileSync(file, "utf8"))];
  const file = join(CACHE, createHash("sha256").update(inputs.join("\0")).digest("hex"));
  if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
  const { root, observations } = await play(scenario, scenario.reference);
  const unmet = observations.find(({ kind, body }) => kind.startsWith("must:") && `must:${body.trim()}` !== kind);
  if (unmet) throw new Error(`the reference itself fails "${unmet.label}" (see ${root}/log)`);
  if (observations.at(-1)?.label !== "end of script") throw new Error(`the reference did not finish (see ${root}/log)`);
  rmSync(root, { recursive: true });
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(file, JSON.stringify(observations));
  return observations;
}
