// The cost of one command and all that it starts. Linux only: CPU time and memory come from /proc.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";

const TICKS_PER_SECOND = 100;
const groups = new Set();

function proc(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
const statFields = (pid) =>
  proc(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ")
    .map(Number);
// CPU seconds of every descendant that has ended and been waited for.
const childCpu = () =>
  statFields("self")
    .slice(13, 15)
    .reduce((a, b) => a + b) / TICKS_PER_SECOND;

function start(command, args, options) {
  const child = spawn(command, args, { detached: true, ...options });
  if (child.pid) groups.add(child.pid);
  return child;
}

function endGroup(pid) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    /* already gone */
  }
  groups.delete(pid);
}

// Samples the summed high-water marks of a process and its live descendants; returns a function that stops.
// They are found by parentage, since plumb starts each provider in a session of its own.
function watchMemory(root) {
  const known = new Map([[root, true]]);
  const descends = (pid) => {
    if (!pid) return false;
    if (!known.has(pid)) known.set(pid, descends(statFields(pid)[1]));
    return known.get(pid);
  };
  let peakKb = 0,
    delay = 5,
    timer;
  (function sample() {
    let kb = 0;
    for (const pid of fs.readdirSync("/proc").map(Number).filter(descends))
      kb += Number(/VmHWM:\s*(\d+)/.exec(proc(pid, "status"))?.[1] ?? 0);
    peakKb = Math.max(peakKb, kb);
    delay = Math.min(delay * 1.1, 100);
    timer = setTimeout(sample, delay);
  })();
  return () => {
    clearTimeout(timer);
    return peakKb / 1024;
  };
}

export const endAll = () => groups.forEach(endGroup);

export async function run(engine, args, { cwd, env, status = 0 }, cap) {
  const logs = ["out", "err"].map((suffix) => `${cwd}.${suffix}`);
  const fds = logs.map((file) => fs.openSync(file, "w"));
  const cpuBefore = childCpu(),
    began = performance.now();
  const child = start(engine, args, { cwd, env, stdio: ["ignore", ...fds] });
  const stopWatching = watchMemory(child.pid);
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    endGroup(child.pid);
  }, cap * 1000);
  const [code, signal] = await once(child, "exit");
  const cost = { wall: (performance.now() - began) / 1000, cpu: childCpu() - cpuBefore, mb: stopWatching() };
  clearTimeout(timer);
  endGroup(child.pid);
  for (const fd of fds) fs.closeSync(fd);
  const [out, err] = logs.map((file) => fs.readFileSync(file, "utf8"));
  const fault =
    code === status ? undefined : `${args[0]} ended with ${code ?? signal}: ${(err || out).trim().slice(-400)}`;
  return { cost, out, err, fault, timedOut };
}
