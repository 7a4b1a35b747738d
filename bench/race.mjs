// Times engines on the same generated work, and checks that the work was done.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { endAll, run } from "./measure.mjs";
import { SERVICES } from "./services.mjs";
import { PHASES, USUAL, USUAL_PHASES, WORKLOADS } from "./workloads.mjs";

const USAGE = `usage: npm run bench -- [ENGINE...] [--only NAME,NAME] [--size N] [--runs K] [--cap SECONDS] [--json]
  workloads: ${Object.keys(WORKLOADS).join(" ")}
  Cells are median wall seconds / CPU seconds / peak MB, of the engine and its providers together.
  Ratios are the first engine over the other engine with the least wall time: below 1 is better.
  The status is 1 if any engine did the work wrongly, or the first ran past the cap.`;

const PLUMB = fileURLToPath(new URL("../bin/plumb", import.meta.url));
const REFERENCES = fileURLToPath(new URL("../.tools/references", import.meta.url));

/** A developer's own settings and credentials must not reach a run. */
const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TF|AWS)_|_proxy$/i.test(name))),
  PATH: path.join(REFERENCES, "bin") + path.delimiter + process.env.PATH,
  TF_CLI_CONFIG_FILE: path.join(REFERENCES, "cli.tfrc"),
  TF_INPUT: "0",
  CHECKPOINT_DISABLE: "1",
  AWS_EC2_METADATA_DISABLED: "true",
};

/** As in CI, each run has a job id and credentials of its own. */
const ofNewJob = () => ({ CI_JOB_ID: randomUUID(), AWS_SESSION_TOKEN: randomUUID() });

async function stateFault(engine, place, work, cap) {
  const { out, fault } = await run(engine, ["state", "pull"], place, cap);
  if (fault) return fault;
  try {
    const state = JSON.parse(out);
    const held = state.resources.flatMap((resource) => resource.instances).length;
    if (held !== work.instances) return `state holds ${held} instances, not ${work.instances}`;
    if (state.outputs.check.value !== work.check) return `output is ${state.outputs.check.value}, not ${work.check}`;
  } catch (error) {
    return `unreadable state: ${error.message}`;
  }
}

async function runPhase(engine, place, work, phase, cap) {
  const [[command, ...args], line, status = 0] = PHASES[phase](work);
  const env = { ...place.env, ...ofNewJob() };
  const result = await run(engine, [command, "-no-color", ...args], { cwd: place.cwd, env, status }, cap);
  if (result.timedOut) return { status: "timeout", ...result.cost };
  let fault = result.fault;
  if (!fault && !(status === 0 ? result.out : result.err).includes(line)) fault = `output lacks "${line}"`;
  if (!fault && phase === "apply") fault = await stateFault(engine, place, work, cap);
  return fault ? { status: "wrong", fault } : { status: "ok", ...result.cost };
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b),
    middle = (sorted.length - 1) / 2;
  return Number(((sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2).toFixed(3));
}

function summarise(samples) {
  if (samples.length === 0) return { status: "skipped" };
  return (
    samples.find((sample) => sample.status !== "ok") ?? {
      status: "ok",
      ...Object.fromEntries(["wall", "cpu", "mb"].map((key) => [key, median(samples.map((s) => s[key]))])),
    }
  );
}

function ratios([first, ...others]) {
  const [best] = others.filter((other) => other.status === "ok").sort((a, b) => a.wall - b.wall);
  if (first.status !== "ok" || !best) return null;
  return Object.fromEntries(["wall", "cpu", "mb"].map((key) => [key, Number((first[key] / best[key]).toFixed(3))]));
}

async function race(name, engines, { size, runs, cap }, root, service) {
  const work = WORKLOADS[name](size, service?.url);
  const env = { ...ENVIRONMENT, TMPDIR: root, PLUMB_CACHE_DIR: path.join(root, "cache"), ...service?.env };
  const phases = work.phases ?? USUAL_PHASES;
  const lanes = engines.map((engine) => ({ engine, samples: Object.fromEntries(phases.map((phase) => [phase, []])) }));
  for (let round = 0; round < runs; round++) {
    const order = lanes.map((_, i) => lanes[(i + round) % lanes.length]);
    for (const lane of order) {
      lane.dir = fs.mkdtempSync(path.join(root, `${name}-`));
      for (const [file, text] of Object.entries(work.files)) {
        fs.mkdirSync(path.dirname(path.join(lane.dir, file)), { recursive: true });
        fs.writeFileSync(path.join(lane.dir, file), text);
      }
      const { fault } = await run(lane.engine, ["init", "-no-color"], { cwd: lane.dir, env }, cap);
      if (fault) throw new Error(`${lane.engine}, ${name}: ${fault}`);
    }
    for (const phase of phases) {
      for (const lane of order) {
        if (lane.stoppedAt !== undefined && lane.stoppedAt <= phases.indexOf(phase)) continue;
        const sample = await runPhase(lane.engine, { cwd: lane.dir, env }, work, phase, cap);
        lane.samples[phase].push(sample);
        if (sample.status !== "ok") lane.stoppedAt = phases.indexOf(phase);
        console.error(`${name} ${phase} ${path.basename(lane.engine)}: ${sample.fault ?? cell(sample)}`);
      }
    }
  }
  return phases.map((phase) => {
    const results = lanes.map((lane) => ({ engine: lane.engine, ...summarise(lane.samples[phase]) }));
    return { workload: name, instances: work.instances, phase, results, ratio: ratios(results) };
  });
}

function cell({ status, wall, cpu, mb }) {
  if (wall === undefined) return status;
  return `${status === "timeout" ? ">" : ""}${wall.toFixed(2)} / ${cpu.toFixed(2)} / ${mb.toFixed(0)}`;
}

function table(engines, rows) {
  const lines = [
    ["workload", "instances", "phase", ...engines.map((e) => `${path.basename(e)} wall/cpu/MB`), "ratio wall/cpu/MB"],
    ...rows.map((row) => [
      row.workload,
      String(row.instances),
      row.phase,
      ...row.results.map(cell),
      row.ratio
        ? Object.values(row.ratio)
            .map((r) => r.toFixed(2))
            .join(" / ")
        : "-",
    ]),
  ];
  const widths = lines[0].map((_, i) => Math.max(...lines.map((line) => line[i].length)));
  return lines
    .map((line) =>
      line
        .map((text, i) => text.padEnd(widths[i]))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      only: { type: "string" },
      json: { type: "boolean" },
      size: { type: "string", default: "1000" },
      runs: { type: "string", default: "3" },
      cap: { type: "string", default: "300" },
    },
  });
  const names = values.only?.split(",") ?? USUAL;
  const settings = { size: Number(values.size), runs: Number(values.runs), cap: Number(values.cap) };
  const valid =
    names.every((name) => Object.hasOwn(WORKLOADS, name)) &&
    Object.values(settings).every((n) => Number.isInteger(n) && n > 0);
  if (!valid) throw new Error(USAGE);
  const engines = (positionals.length > 0 ? positionals : [PLUMB, "terraform", "tofu"]).map((engine) =>
    engine.includes("/") ? path.resolve(engine) : engine,
  );

  const root = fs.mkdtempSync(path.join(os.tmpdir(), "race-"));
  process.on("exit", () => {
    endAll();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

  const rows = [];
  for (const name of names) {
    const service = await SERVICES[name]?.();
    try {
      rows.push(...(await race(name, engines, settings, root, service)));
    } finally {
      await service?.stop();
    }
  }
  console.log(values.json ? JSON.stringify({ ...settings, rows }, null, 2) : table(engines, rows));
  const failed = rows.some(({ results }) => results[0].status !== "ok" || results.some((r) => r.status === "wrong"));
  process.exitCode = failed ? 1 : 0;
}

main().catch((error) => {
  console.error(error.message);
  process.exit(2);
});
