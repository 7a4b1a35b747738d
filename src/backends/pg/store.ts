import { setTimeout as sleep } from "node:timers/promises";
import { failure } from "../../diagnostics/diagnostic.ts";
import { emptyState } from "../../state/state.ts";
import type { LockRefusal, StateStore } from "../../state/store.ts";
import { formatState } from "../../state/tfstate.ts";
import type { Place } from "../backend.ts";
import { guarded, localJournal, rescueFile, wantsLocalJournal } from "../remote/local-files.ts";
import { type Parts, partsJournal } from "../remote/parts-journal.ts";
import { Connection } from "./connection.ts";
import { type Database, exists } from "./database.ts";

type Use = Database["briefly"];

/** The references hold this advisory lock while they add a row, and for an instant whenever they lock one. */
const NEW_ROW_LOCK = "-1";
const NEW_ROW_ATTEMPTS = 40;

export async function addWorkspace(connection: Connection, database: Database, workspace: string): Promise<void> {
  await database.createStates(connection);
  // ON CONFLICT alone would use up an id each time.
  await connection.query(
    `INSERT INTO ${database.states} (name, data) SELECT $1::text, $2::text
     WHERE NOT EXISTS (SELECT FROM ${database.states} WHERE name = $1) ON CONFLICT (name) DO NOTHING`,
    [workspace, formatState(emptyState)],
  );
}

const tryAdvisoryLock = async (connection: Connection, key: unknown): Promise<boolean> =>
  (await connection.query("SELECT pg_try_advisory_lock($1::bigint) AS taken", [key]))[0]?.taken === true;

/** Gives the key that someone else holds, or undefined if the row is now locked. */
async function lockRow(connection: Connection, database: Database, workspace: string): Promise<unknown> {
  for (let attempt = 1; !(await tryAdvisoryLock(connection, NEW_ROW_LOCK)); attempt++) {
    if (attempt === NEW_ROW_ATTEMPTS) return NEW_ROW_LOCK;
    await sleep(100 * Math.random());
  }
  await addWorkspace(connection, database, workspace);
  const [row] = await connection.query(`SELECT id FROM ${database.states} WHERE name = $1`, [workspace]);
  const taken = await tryAdvisoryLock(connection, row?.id);
  await connection.query(`SELECT pg_advisory_unlock(${NEW_ROW_LOCK})`);
  return taken ? undefined : (row?.id ?? NEW_ROW_LOCK);
}

async function refusal(connection: Connection, key: unknown, name: string): Promise<LockRefusal> {
  const [holder] = await connection.query(
    `SELECT pid::text, concat_ws(', ', nullif(application_name, ''), usename, host(client_addr), 'since ' || backend_start) AS who
     FROM pg_locks JOIN pg_stat_activity USING (pid)
     WHERE locktype = 'advisory' AND granted AND datname = current_database() AND (classid::bigint << 32 | objid::bigint) = $1`,
    [key],
  );
  const who = holder ? `PostgreSQL session ${holder.pid} (${holder.who})` : "another session";
  return { refusal: `${name} is locked by ${who}. The lock ends with that session.` };
}

function journalRows(database: Database, workspace: string, use: Use): Parts {
  const { journal } = database;
  let created = false;
  return {
    name: `the journal of "${workspace}" in ${journal}`,
    load: () =>
      use(async (connection) => {
        if (!(await exists(connection, journal))) return new Map();
        const rows = await connection.query(`SELECT part, data FROM ${journal} WHERE name = $1`, [workspace]);
        return new Map(rows.map(({ part, data }) => [`${part}`, `${data}`]));
      }),
    create: (part, text) =>
      use(async (connection) => {
        if (!created) await database.createJournal(connection);
        created = true;
        const insert = `INSERT INTO ${journal} (name, part, data) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING part`;
        return (await connection.query(insert, [workspace, part, text])).length > 0;
      }),
    remove: (parts) =>
      use(async (connection) => {
        await connection.query(`DELETE FROM ${journal} WHERE name = $1 AND part = ANY($2)`, [workspace, parts]);
      }),
  };
}

export function pgStore(database: Database, workspace: string, place: Place): StateStore {
  const { states, config } = database;
  const name = `the state "${workspace}" in ${states}`;
  let locked: Connection | undefined;
  // Everything goes through the session that holds the lock, so nothing can be written once the lock is gone.
  const use: Use = (work) => (locked ? work(locked) : database.briefly(work));
  const identity = JSON.stringify([config.host, config.port, config.database, name]);
  return {
    name,
    isRemote: true,
    rescue: rescueFile(place),
    journal: wantsLocalJournal(place)
      ? guarded(localJournal(place, identity), async () => locked?.query("SELECT 1"))
      : partsJournal(journalRows(database, workspace, use)),
    read: () =>
      use(async (connection) => {
        if (!(await exists(connection, states))) return undefined;
        const [row] = await connection.query(`SELECT data FROM ${states} WHERE name = $1`, [workspace]);
        return row && `${row.data ?? ""}`;
      }),
    write: (text) =>
      use(async (connection) => {
        await addWorkspace(connection, database, workspace);
        await connection.query(`UPDATE ${states} SET data = $2 WHERE name = $1`, [workspace, text]);
      }),
    async tryLock() {
      const connection = await Connection.open(config);
      try {
        const held = await lockRow(connection, database, workspace);
        if (held !== undefined) return await refusal(connection, held, name);
        await connection.keepAlive();
        locked = connection;
      } finally {
        if (locked !== connection) await connection.close();
      }
      return {
        async release() {
          // The server ends a session a moment after it is closed, and the next run may be quicker than that.
          await Promise.allSettled([connection.query("SELECT pg_advisory_unlock_all()")]);
          await connection.close();
          locked = undefined;
        },
      };
    },
    async forceUnlock() {
      throw failure(
        "Failed to unlock state",
        "A PostgreSQL lock ends with the session that holds it. To end that session, use pg_terminate_backend().",
      );
    },
  };
}
