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

// The bundle is ASCII, which this reads without decoding.
const source = attempt(() => fs.readFileSync(bundle, "latin1"));
if (source === undefined) {
  console.error(`plumb is not built. Run "npm install" in ${path.dirname(dist)}.`);
  process.exit(1);
}

// A cache holds the functions that one run called, so the commands that do much have their own.
const kind = process.argv.find((word) => /^(plan|apply|destroy|roots)$/.test(word)) ?? "other";
const digest = source.slice("// ".length, source.indexOf("\n"));
const cache = path.join(dist, `${digest}-${process.version}-${process.arch}-${kind}.cache`);
const cachedData = attempt(() => fs.readFileSync(cache));
const script = new Script(source, {
  filename: bundle,
  cachedData,
});

const fillsCache = !cachedData || script.cachedDataRejected;
if (fillsCache) {
  // A long run discards the code that it has not called lately, start-up's above all, which the cache would then lack.
  setFlag("--no-flush-bytecode");
  process.once("exit", (status) => {
    if (status === 1) return;
    const draft = `${cache}.${process.pid}.cache`;
    attempt(() => {
      setFlag("--flush-bytecode");
      fs.accessSync(dist, fs.constants.W_OK);
      fs.writeFileSync(draft, script.createCachedData());
      fs.renameSync(draft, cache);
    });
  });
}

script.runInThisContext()(createRequire(bundle), bundle, dist);

// Node 20's optimizer takes a second core, and a short run ends before that pays. So for a while it gets only the
// hottest code. A code cache is tied to V8's flags, which is why a run that writes one leaves them alone.
if (process.version.startsWith("v20.") && kind !== "other" && !fillsCache) {
  const USUAL_BUDGET = 67_584;
  const setBudget = (budget) => setFlag(`--interrupt-budget=${budget}`);
  setTimeout(setBudget, 10, 16 * USUAL_BUDGET).unref();
  setTimeout(setBudget, 600, USUAL_BUDGET).unref();
}
