#!/usr/bin/env node
// Runs dist/plumb.cjs through a V8 code cache, which Node 20 does not keep by itself.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { Script } = require("node:vm");

const dist = path.join(__dirname, "..", "dist");
const bundle = path.join(dist, "plumb.cjs");

function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

const setFlag = (flag) => require("node:v8").setFlagsFromString(flag);

/** How much a function runs before V8 thinks of optimizing it. */
const USUAL_BUDGET = 67_584;
const setBudget = (budget) => setFlag(`--interrupt-budget=${budget}`);
let budget = USUAL_BUDGET;

// The bundle is ASCII, which this reads without decoding.
const source = attempt(() => fs.readFileSync(bundle, "latin1"));
if (source === undefined) {
  console.error(`plumb is not built. Run "npm install" in ${path.dirname(dist)}.`);
  process.exit(1);
}

// A cache holds the functions that runs have called, and takes longer to read as it grows. So the commands that do much
// have their own, and each new kind of run adds to it. Values are no part of a kind.
const words = process.argv.slice(2);
const command = words.find((word) => !word.startsWith("-"))?.match(/^[a-z-]+$/)?.[0];
const flags = new Set(words.flatMap((word) => /^--?[a-z-]+/.exec(word) ?? []));
const kind = JSON.stringify([command, [...flags].sort(), fs.existsSync(".terraform.lock.hcl")]);
const family = ["plan", "apply", "destroy", "roots"].includes(command) ? command : "other";

const digest = source.slice("// ".length, source.indexOf("\n"));
const stem = path.join(dist, `${digest}-${process.version}-${process.arch}-${family}`);
const [cache, seenKinds] = [`${stem}.cache`, `${stem}-kinds.cache`];
const cachedData = attempt(() => fs.readFileSync(cache));
const script = new Script(source, { filename: bundle, cachedData });

const isSound = cachedData !== undefined && !script.cachedDataRejected;
const isNew = !isSound || !attempt(() => fs.readFileSync(seenKinds, "utf8"))?.includes(kind);
const fillsCache = isNew && attempt(() => fs.accessSync(dist, fs.constants.W_OK) ?? true);

if (fillsCache) {
  // A long run discards the code that it has not called lately, start-up's above all, which the cache would then lack.
  setFlag("--no-flush-bytecode");
  process.once("exit", (status) => {
    if (status === 1) return;
    const draft = `${stem}-${process.pid}.cache`;
    attempt(() => {
      setFlag("--flush-bytecode");
      if (budget !== USUAL_BUDGET) setBudget(USUAL_BUDGET);
      fs.writeFileSync(draft, script.createCachedData());
      fs.renameSync(draft, cache);
      fs.writeFileSync(seenKinds, `${kind}\n`, { flag: isSound ? "a" : "w" });
    });
  });
}

const requireBeside = createRequire(bundle);

/** Compiled code is tied to V8's flags, and Node has such code for its own modules. */
function requireWithUsualFlags(name) {
  if (budget === USUAL_BUDGET) return requireBeside(name);
  setBudget(USUAL_BUDGET);
  try {
    return requireBeside(name);
  } finally {
    setBudget(budget);
  }
}

script.runInThisContext()(requireWithUsualFlags, bundle, dist);

// Node 20's optimizer takes a second core, and a short run ends before that pays. So for a while it gets only the
// hottest code.
if (process.version.startsWith("v20.")) {
  const holdBack = (times) => {
    budget = times * USUAL_BUDGET;
    setBudget(budget);
  };
  holdBack(24);
  setTimeout(holdBack, 2500, 2).unref();
}
