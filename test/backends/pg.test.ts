import { expect, test } from "vitest";
import { readState } from "../../src/state/recovery.ts";
import { scratch } from "../support/scratch.ts";
import { describePostgres, usePostgres } from "./servers.ts";
import { backendAt, begin, create, createAll, open, summary } from "./sessions.ts";

const storeOf = (backend) => backendAt(scratch(), backend).store("default");

describePostgres(() => {
  const postgres = usePostgres();

  test("a holder whose session is ended starts nothing and writes nothing", async () => {
    const backend = await postgres.fresh();
    const holder = await open(storeOf(backend));
    await create(holder, "a");
    const [, session] = /session (\d+)/.exec(await open(storeOf(backend)).catch(({ message }) => message));
    postgres.sql(`SELECT pg_terminate_backend(${session}, 10000)`);
    await createAll(storeOf(backend), "b");
    await expect(begin(holder, "c")).rejects.toThrow(/Lost the connection/);
    await expect(holder.close()).rejects.toThrow(/Failed to save state/);
    expect(summary(await readState(storeOf(backend)))).toEqual({ stored: ["a", "b"], inDoubt: [] });
  });

  test("keywords, the environment and an awkward schema name all work", async () => {
    const env = { PGPORT: new URL(postgres.url).port, PGUSER: "test", PG_SCHEMA_NAME: `it's "ours"; --` };
    const backend = { type: "pg", settings: { conn_str: "host=127.0.0.1 dbname='postgres' sslmode=disable" }, env };
    await createAll(storeOf(backend), "a");
    expect(postgres.sql(`SELECT name FROM "it's ""ours""; --".states`)).toBe("default\n");
  });

  test("TLS is required unless it is turned off, and no error holds the password", async () => {
    const withPassword = postgres.url.replace("test@", "test:hunter2@");
    for (const [conn_str, reason] of [
      [withPassword.split("?")[0], /does not support SSL/],
      [withPassword.replace("@", "@["), /must be a postgres:/],
      ["password=a hunter2=b", /has a keyword other than/],
    ]) {
      const message = await (async () => storeOf(await postgres.fresh({ conn_str })).read())().catch(String);
      expect(message).toMatch(reason);
      expect(message).not.toMatch(/hunter2/);
    }
  });

  test("reading creates nothing, and skip_table_creation holds for the journal too", async () => {
    const backend = await postgres.fresh();
    const { schema_name } = backend.settings;
    await readState(storeOf(backend));
    expect(postgres.sql(`SELECT count(*) FROM pg_namespace WHERE nspname = '${schema_name}'`)).toBe("0\n");
    await backendAt(scratch(), backend).createWorkspace("other");
    const strict = { ...backend, settings: { ...backend.settings, skip_table_creation: true } };
    const session = await open(storeOf(strict));
    await expect(begin(session, "a")).rejects.toThrow(/CREATE TABLE.*PLUMB_JOURNAL=local/);
    await session.close();
    await createAll(storeOf({ ...strict, env: { PLUMB_JOURNAL: "local" } }), "a");
    expect(summary(await readState(storeOf(strict))).stored).toEqual(["a"]);
  });
});
