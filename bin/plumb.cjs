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

const setFlags = (flags) => require("node:v8").setFlagsFromString(flags);

/** `budget` multiplies how much a function must run before V8 thinks of optimizing it. */
const flagsFor = (budget, scavenge) => `--interrupt-budget=${budget * 67_584} ${scavenge}`;
const USUAL_FLAGS = flagsFor(1, "--parallel-scavenge");
let ownFlags;

/** Compiled code is tied to V8's flags: Node's for its own modules, and that in the cache. */
function withUsualFlags(action) {
  if (!ownFlags) return action();
  setFlags(USUAL_FLAGS);
  try {
    return action();
  } finally {
    setFlags(ownFlags);
  }
}

// The bundle is ASCII, which this reads without decoding.
const source = attempt(() => fs.readFileSync(bundle, "latin1"));
if (source === undefined) {
  console.error(`plumb is not built. Run "npm install" in ${path.dirname(dist)}.`);
  process.exit(1);
}

// A cache holds the functions that runs have called, and takes longer to read as it grows. So the commands that do much
// have their own, with providers and without, and each new kind of run adds to it. Values are no part of a kind.
const words = process.argv.slice(2);
const command = words.find((word) => !word.startsWith("-"))?.match(/^[a-z-]+$/)?.[0];
const flags = new Set(words.flatMap((word) => /^--?[a-z-]+/.exec(word) ?? []));
const kind = JSON.stringify([command, [...flags].sort()]);
const group = ["plan", "apply", "destroy", "roots"].includes(command) ? command : "other";
const family = fs.existsSync(".terraform.lock.hcl") ? `${group}-providers` : group;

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
  setFlags("--no-flush-bytecode");
  process.once("exit", (status) => {
    if (status === 1) return;
    const draft = `${stem}-${process.pid}.cache`;
    attempt(() => {
      setFlags("--flush-bytecode");
      fs.writeFileSync(
        draft,
        withUsualFlags(() => script.createCachedData()),
      );
      fs.renameSync(draft, cache);
      fs.writeFileSync(seenKinds, `${kind}\n`, { flag: isSound ? "a" : "w" });
    });
  });
}

const requireBeside = createRequire(bundle);
script.runInThisContext()((name) => withUsualFlags(() => requireBeside(name)), bundle, dist);

// Node 20's optimizer and collector take a second core, and a short run ends before that pays. So for a while the
// first gets only the hottest code, and the second keeps to one thread.
if (process.version.startsWith("v20.")) {
  const use = (flags) => {
    ownFlags = flags;
    setFlags(flags);
  };
  use(flagsFor(24, "--no-parallel-scavenge"));
  setTimeout(use, 2500, flagsFor(2, "--parallel-scavenge")).unref();
}
