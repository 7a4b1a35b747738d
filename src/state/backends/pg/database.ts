// Every statement that the backend sends. What they add up to is in store.ts.
import { error } from "../../../base/diagnostic.ts";
import type { BackendContext } from "../backend.ts";
import { AccessDenied } from "../journals/placement.ts";
import type { BackendSettings } from "../settings.ts";
import { Connection } from "./connection.ts";
import { clientConfig, withAuthorities } from "./connection-string.ts";

export type Database = {
  /** The names of the two tables, quoted. */
  readonly tables: { readonly states: string; readonly journal: string };
  /** The server and the database, to tell their states from others of the same name. */
  readonly address: readonly unknown[];
  /** The advisory locks that Terraform and OpenTofu hold, in place of a row's, on a state that had no row. */
  readonly creationLocks: readonly string[];
  connect(): Promise<PgSession>;
};

/** One connection. Its advisory locks end with it. */
export interface PgSession {
  tryLock(key: string): Promise<boolean>;
  unlock(key: string): Promise<void>;
  describeHolder(key: string): Promise<string | undefined>;
  /** Has the server end this session a minute after the client vanishes, and calls the listener when it has ended. */
  watch(onEnd: () => void): Promise<void>;
  ping(): Promise<void>;
  close(): Promise<void>;

  workspaces(): Promise<string[]>;
  /** A row's id is the key of its lock. */
  findRow(workspace: string): Promise<string | undefined>;
  /** Does nothing if the row exists. */
  addRow(workspace: string, text: string): Promise<void>;
  deleteRow(workspace: string): Promise<void>;
  readState(workspace: string): Promise<string | undefined>;
  /** Resolves to false if the row is missing, or does not hold the expected text. */
  writeState(workspace: string, text: string, expected: string | undefined): Promise<boolean>;

  createJournalTable(): Promise<void>;
  listParts(workspace: string): Promise<string[]>;
  readParts(workspace: string, names: readonly string[]): Promise<Map<string, string>>;
  writePart(workspace: string, name: string, text: string): Promise<void>;
  removeParts(workspace: string, names: readonly string[]): Promise<void>;
}

type Layout = Database["tables"] & {
  readonly schemaName: string;
  readonly index: string;
  skipsCreating(what: "schema" | "table" | "index"): boolean;
  missingTable(): Error;
};

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Two sessions can both find a table missing, and IF NOT EXISTS does not save the slower one. This is "plumb". */
const TABLE_CREATION_LOCK = "SELECT pg_advisory_xact_lock(-482839981410)";

/** A lock's session is idle while providers work, and must last as long as its client does. Older servers lack some. */
const SESSION_SETTINGS = `SELECT set_config(name, wanted, false)
  FROM (VALUES ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3'), ('idle_session_timeout', '0'))
  AS settings (name, wanted) JOIN pg_settings USING (name)`;

const HOLDER = `SELECT concat('PostgreSQL session ', pid, ' (', concat_ws(', ', nullif(application_name, ''), usename, host(client_addr), 'since ' || backend_start), ')') AS who
  FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND granted AND datname = current_database() AND (classid::bigint << 32 | objid::bigint) = $1`;

/** The 32-bit FNV-1 hash. */
const fnv32 = (text: string): number =>
  Buffer.from(text).reduce((hash, byte) => (Math.imul(hash, 0x01000193) ^ byte) >>> 0, 0x811c9dc5);

function sessionOn(connection: Connection, layout: Layout): PgSession {
  const { states, journal, schemaName, index, skipsCreating } = layout;
  const run = async (sql: string, ...values: unknown[]): Promise<void> => void (await connection.query(sql, values));
  const column = async (sql: string, ...values: unknown[]): Promise<string[]> =>
    (await connection.query(sql, values)).map((row) => `${Object.values(row)[0] ?? ""}`);
  const exists = async (table: string): Promise<boolean> =>
    Boolean((await column("SELECT to_regclass($1)::text", table))[0]);
  const columnIn = async (table: string, sql: string, ...values: unknown[]): Promise<string[]> =>
    (await exists(table)) ? column(sql, ...values) : [];

  async function createStates(): Promise<void> {
    if (await exists(states)) return;
    if (skipsCreating("table")) throw layout.missingTable();
    const [hasSchema] = await column("SELECT 1 FROM pg_namespace WHERE nspname = $1", schemaName);
    // A row's id is its lock, and locks are shared by the whole database, so all schemas draw from one sequence.
    const statements = [
      TABLE_CREATION_LOCK,
      !hasSchema && !skipsCreating("schema") && `CREATE SCHEMA IF NOT EXISTS ${quoted(schemaName)}`,
      "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
      `CREATE TABLE IF NOT EXISTS ${states} (id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text)`,
      !skipsCreating("index") && `CREATE UNIQUE INDEX IF NOT EXISTS ${index} ON ${states} (name)`,
    ];
    await run(statements.filter(Boolean).join("; "));
  }

  return {
    tryLock: async (key) => (await column("SELECT pg_try_advisory_lock($1::bigint)", key))[0] === "true",
    unlock: (key) => run("SELECT pg_advisory_unlock($1::bigint)", key),
    describeHolder: async (key) => (await column(HOLDER, key))[0],
    watch(onEnd) {
      connection.onEnd(onEnd);
      return run(SESSION_SETTINGS);
    },
    ping: () => run("SELECT 1"),
    close: () => connection.close(),

    workspaces: () => columnIn(states, `SELECT name FROM ${states}`),
    findRow: async (workspace) => (await columnIn(states, `SELECT id FROM ${states} WHERE name = $1`, workspace))[0],
    async addRow(workspace, text) {
      await createStates();
      await run(`INSERT INTO ${states} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, workspace, text);
    },
    deleteRow: (workspace) => run(`DELETE FROM ${states} WHERE name = $1`, workspace),
    readState: async (workspace) =>
      (await columnIn(states, `SELECT data FROM ${states} WHERE name = $1`, workspace))[0],
    async writeState(workspace, text, expected) {
      const update = `UPDATE ${states} SET data = $2 WHERE name = $1 AND ($3::text IS NULL OR coalesce(data, '') = $3) RETURNING id`;
      return (await column(update, workspace, text, expected ?? null)).length > 0;
    },

    async createJournalTable() {
      if (await exists(journal)) return;
      if (skipsCreating("table"))
        throw new AccessDenied([error("request-to-postgresql-failed", `There is no ${journal}.`)]);
      const columns = "name text, part text, data text NOT NULL, PRIMARY KEY (name, part)";
      await run(`${TABLE_CREATION_LOCK}; CREATE TABLE IF NOT EXISTS ${journal} (${columns})`);
    },
    listParts: (workspace) => columnIn(journal, `SELECT part FROM ${journal} WHERE name = $1`, workspace),
    async readParts(workspace, names) {
      const select = `SELECT part, data FROM ${journal} WHERE name = $1 AND part = ANY($2)`;
      return new Map(
        (await connection.query(select, [workspace, names])).map(({ part, data }) => [`${part}`, `${data}`]),
      );
    },
    writePart: (workspace, name, text) =>
      run(
        `INSERT INTO ${journal} (name, part, data) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
        workspace,
        name,
        text,
      ),
    removeParts: (workspace, names) =>
      run(`DELETE FROM ${journal} WHERE name = $1 AND part = ANY($2)`, workspace, names),
  };
}

export function openDatabase(settings: BackendSettings, { env, signal }: BackendContext): Database {
  const config = clientConfig(settings, env);
  const schemaName = settings.text("schema_name", "PG_SCHEMA_NAME") ?? "terraform_remote_state";
  const tableName = settings.text("table_name", "PG_TABLE_NAME") ?? "states";
  const tables = {
    states: `${quoted(schemaName)}.${quoted(tableName)}`,
    journal: `${quoted(schemaName)}.${quoted(`${tableName}_plumb_journal`)}`,
  };
  const layout: Layout = {
    ...tables,
    schemaName,
    index: quoted(settings.text("index_name", "PG_INDEX_NAME") ?? "states_by_name"),
    skipsCreating: (what) => settings.flag(`skip_${what}_creation`, `PG_SKIP_${what.toUpperCase()}_CREATION`),
    missingTable: () => settings.invalid("skip_table_creation", `is true, and there is no table ${tables.states}`),
  };
  return {
    tables,
    address: [config.host, config.port, config.database],
    creationLocks: ["-1", `${-fnv32(`${schemaName}\0${tableName}`)}`],
    connect: async () => sessionOn(await Connection.open(await withAuthorities(config, env), signal), layout),
  };
}

/** Runs work on a connection of its own. */
export async function briefly<T>(database: Database, work: (session: PgSession) => Promise<T>): Promise<T> {
  const session = await database.connect();
  return work(session).finally(() => session.close());
}
