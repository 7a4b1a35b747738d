/** Milliseconds since the process started. `performance.now` says the same, but takes 2 ms to load. */
export const steadyMs = (): number => process.uptime() * 1000;
