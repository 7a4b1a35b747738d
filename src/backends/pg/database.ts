import type { ClientConfig } from "pg";
import type { Place } from "../backend.ts";
import { LOCAL_JOURNAL_ADVICE } from "../remote/local-files.ts";
import type { Settings } from "../settings.ts";
import { Connection } from "./connection.ts";
import { clientConfig } from "./connection-string.ts";

/** Where states are kept. The names of tables are quoted, ready for a statement. */
export type Database = {
  readonly config: ClientConfig;
  readonly states: string;
  readonly journal: string;
  /** Runs work on a connection of its own. */
  briefly<T>(work: (connection: Connection) => Promise<T>): Promise<T>;
  createStates(connection: Connection): Promise<void>;
  createJournal(connection: Connection): Promise<void>;
};

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Two sessions can both find a table missing, and IF NOT EXISTS does not save the slower one. This is "plumb". */
const CREATION_LOCK = "SELECT pg_advisory_xact_lock(-482839981410)";

export const exists = async (connection: Connection, table: string): Promise<boolean> =>
  Boolean((await connection.query("SELECT to_regclass($1)::text AS found", [table]))[0]?.found);

export function openDatabase(settings: Settings, { env }: Place): Database {
  const config = clientConfig(settings, env);
  const schemaName = settings.text("schema_name", "PG_SCHEMA_NAME") ?? "terraform_remote_state";
  const tableName = settings.text("table_name", "PG_TABLE_NAME") ?? "states";
  const index = quoted(settings.text("index_name", "PG_INDEX_NAME") ?? "states_by_name");
  const schema = quoted(schemaName);
  const states = `${schema}.${quoted(tableName)}`;
  const journal = `${schema}.${quoted(`${tableName}_plumb_journal`)}`;
  const skips = (what: string): boolean =>
    settings.flag(`skip_${what}_creation`, `PG_SKIP_${what.toUpperCase()}_CREATION`);
  const forbidden = (table: string, advice = ""): Error =>
    settings.invalid("skip_table_creation", `is true, and there is no table ${table}${advice}`);

  return {
    config,
    states,
    journal,
    async briefly(work) {
      const connection = await Connection.open(config);
      try {
        return await work(connection);
      } finally {
        await connection.close();
      }
    },
    async createStates(connection) {
      if (await exists(connection, states)) return;
      if (skips("table")) throw forbidden(states);
      const [found] = await connection.query("SELECT 1 FROM pg_namespace WHERE nspname = $1", [schemaName]);
      // A row's id is its lock, and locks are shared by the whole database, so all schemas draw from one sequence.
      const statements = [
        CREATION_LOCK,
        !found && !skips("schema") && `CREATE SCHEMA IF NOT EXISTS ${schema}`,
        "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
        `CREATE TABLE IF NOT EXISTS ${states} (id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text)`,
        !skips("index") && `CREATE UNIQUE INDEX IF NOT EXISTS ${index} ON ${states} (name)`,
      ];
      await connection.query(statements.filter(Boolean).join("; "));
    },
    async createJournal(connection) {
      if (await exists(connection, journal)) return;
      const statement = `CREATE TABLE IF NOT EXISTS ${journal} (name text, part text, data text NOT NULL, PRIMARY KEY (name, part))`;
      const advice = `An administrator can make plumb's journal with: ${statement}. ${LOCAL_JOURNAL_ADVICE}`;
      if (skips("table")) throw forbidden(journal, `. ${advice.slice(0, -1)}`);
      await connection.query(`${CREATION_LOCK}; ${statement}`, [], advice);
    },
  };
}
