// Plays many histories outside the test runner, where they are several times faster: npm run test:soak -- CASES [FIRST]
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { emptyTally, playHistory } from "./history.ts";

const [cases = 1000, first = 1] = process.argv.slice(2).map(Number);
const directory = mkdtempSync(join(tmpdir(), "plumb-soak-"));
const tally = { cases: 0, faults: 0, ...emptyTally() };

for (let seed = first; seed < first + cases; seed++) {
  await playHistory(seed, directory, tally).catch((fault) => {
    tally.faults++;
    console.error(fault);
  });
  rmSync(directory, { recursive: true });
  mkdirSync(directory);
  if (++tally.cases % 1000 === 0 || tally.cases === cases) console.log(JSON.stringify(tally));
}
rmSync(directory, { recursive: true });
process.exitCode = tally.faults > 0 ? 1 : 0;
