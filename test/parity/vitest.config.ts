import { defineConfig } from "vitest/config";

/** Tests that need the references, moto or the AWS provider, which are too large for `npm test` to install. */
export default defineConfig({
  test: { include: ["test/parity/*.test.ts"], testTimeout: 300_000, env: { CHECKPOINT_DISABLE: "1" } },
});
