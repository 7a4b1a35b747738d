import { afterAll, expect, test, vi } from "vitest";
import { InterruptHandler } from "../../src/cli/interrupts.ts";

const uptime = vi.spyOn(process, "uptime");
afterAll(() => uptime.mockRestore());

const TERMINAL = { atTerminal: true, printsToTerminal: true };
const REDIRECTED = { atTerminal: true, printsToTerminal: false };
const CI = { atTerminal: false, printsToTerminal: false };

test.each([
  [TERMINAL, "INT INT INT", 1000, "finish stop exit"],
  [TERMINAL, "INT INT", 5, "finish -"],
  [TERMINAL, "TERM TERM INT", 1000, "stop - exit"],
  [TERMINAL, "HUP HUP TERM", 1000, "finish - stop"],
  [REDIRECTED, "HUP INT", 1000, "- finish"],
  [CI, "HUP INT INT TERM", 7500, "- stop - -"],
])("with %j, %s at intervals of %d ms is %s", (attachment, names, interval, stages) => {
  const interrupts = new InterruptHandler(attachment);
  const heard = names.split(" ").map((name, at) => {
    uptime.mockReturnValue(((at + 1) * interval) / 1000);
    return interrupts.handleSignal(`SIG${name}`) ?? "-";
  });
  expect(heard.join(" ")).toBe(stages);
  expect([interrupts.signal.aborted, interrupts.stopSignal.aborted]).toEqual([true, stages.includes("stop")]);
});
