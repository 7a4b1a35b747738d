// @ts-check
// Plans, guards and applies each root module that is named on the command line, all at once.
import { openWorkspace, PlumbError } from "plumbline";

const interruption = new AbortController();
process.once("SIGINT", () => interruption.abort());

/** @param {string} directory */
async function deploy(directory) {
  /** @param {string} text */
  const say = (text) => console.log(`${directory}: ${text}`);
  /** @param {import("plumbline").RunEvent} event */
  const onEvent = (event) => {
    if (event.type === "warning") say(`warning: ${event.diagnostic.summary}`);
    if (event.type === "finished" && !event.failed) say(`${event.activity} ${event.address}`);
  };
  const watched = { onEvent, signal: interruption.signal };

  const workspace = openWorkspace(directory);
  await workspace.init(watched);
  const plan = await workspace.plan({ ...watched, variables: { release: process.env.RELEASE } });
  if (!plan.hasChanges) return say("no changes");

  const { passed, findings } = await workspace.guard(plan);
  for (const { level, message } of findings) say(`${level}: ${message}`);
  if (!passed) {
    process.exitCode = 1;
    return;
  }

  const { summary, outputs } = await workspace.apply(plan, watched);
  say(`${summary.add} added, ${summary.change} changed, ${summary.remove} destroyed`);
  for (const [name, { value, sensitive }] of Object.entries(outputs)) {
    say(`${name} = ${sensitive ? "(sensitive)" : JSON.stringify(value)}`);
  }
}

// A failure in one root must not end the process while another is applying.
for (const outcome of await Promise.allSettled(process.argv.slice(2).map(deploy))) {
  if (outcome.status === "fulfilled") continue;
  console.error(outcome.reason instanceof PlumbError ? outcome.reason.message : outcome.reason);
  process.exitCode = 1;
}
