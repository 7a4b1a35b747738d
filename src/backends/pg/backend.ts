import { boolType, stringType } from "../../values/type.ts";
import { type BackendKind, checkDeletable, checkWorkspaceName, withDefaultFirst } from "../backend.ts";
import { exists, openDatabase } from "./database.ts";
import { addWorkspace, pgStore } from "./store.ts";

export const pgBackend: BackendKind = {
  settings: {
    conn_str: stringType,
    schema_name: stringType,
    skip_schema_creation: boolType,
    skip_table_creation: boolType,
    skip_index_creation: boolType,
  },
  extraSettings: { table_name: stringType, index_name: stringType },
  open(settings, place) {
    const database = openDatabase(settings, place);
    const { states, briefly } = database;
    return {
      store: (workspace) => pgStore(database, checkWorkspaceName(workspace), place),
      workspaces: () =>
        briefly(async (connection) => {
          const rows = (await exists(connection, states)) ? await connection.query(`SELECT name FROM ${states}`) : [];
          return withDefaultFirst(rows.map(({ name }) => `${name}`));
        }),
      createWorkspace: (name) => briefly((connection) => addWorkspace(connection, database, checkWorkspaceName(name))),
      async deleteWorkspace(name) {
        const { journal } = pgStore(database, checkDeletable(name), place);
        await journal.read();
        await journal.remove();
        await briefly((connection) => connection.query(`DELETE FROM ${states} WHERE name = $1`, [name]));
      },
    };
  },
};
