import assert from "node:assert/strict";
import { test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { emptyTally, playHistory } from "./history.ts";

const CASES = 300;

test("random edits, selections and failures keep every plan's contract", { timeout: 600_000 }, async () => {
  const tally = emptyTally();
  for (let seed = 1; seed <= CASES; seed++) await playHistory(seed, scratch(), tally);
  for (const [kind, count] of Object.entries(tally)) assert.ok(count > 0, `no case had any ${kind}`);
});
