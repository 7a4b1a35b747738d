import { setTimeout as sleep } from "node:timers/promises";
import type { Client, ClientConfig } from "pg";
import { diagnosticsOf, failure } from "../../diagnostics/diagnostic.ts";
import { type Limiter, limiter } from "../../graph/concurrency.ts";
import { errorCode } from "../files.ts";

const QUERY_TIMEOUT_MS = 120_000;
const HEARTBEAT_MS = 20_000;
const CONNECT_PAUSES_MS = [200, 800, 2000];
/** A server that is down, starting (57P03) or full (53300). */
const PASSING = /^(ECONN|EAI_AGAIN|57P03|53300)/;

export type Row = Readonly<Record<string, string | boolean | null>>;

/** One session with the server. It is never opened again, since a lock that it held has ended with it. */
export class Connection {
  readonly #client: Client;
  readonly #inTurn: Limiter = limiter(1);
  #heartbeat: NodeJS.Timeout | undefined;

  static async open(config: ClientConfig): Promise<Connection> {
    const { default: pg } = await import("pg");
    for (let attempt = 0; ; attempt++) {
      const client = new pg.Client({ ...config, keepAlive: true, query_timeout: QUERY_TIMEOUT_MS });
      // The next query fails too, and reports it.
      client.on("error", () => {});
      try {
        await client.connect();
        return new Connection(client);
      } catch (caught) {
        void client.end();
        const pause = CONNECT_PAUSES_MS[attempt];
        if (pause === undefined || !PASSING.test(errorCode(caught) ?? "")) {
          const reason = (caught as Error).message || errorCode(caught);
          throw failure("Failed to reach the backend", `PostgreSQL at ${config.host}:${config.port}: ${reason}.`);
        }
        await sleep(pause);
      }
    }
  }

  private constructor(client: Client) {
    this.#client = client;
  }

  /** `advice` follows the server's reason if the statement fails. */
  query(sql: string, values: readonly unknown[] = [], advice = ""): Promise<readonly Row[]> {
    return this.#inTurn(async () => {
      try {
        return (await this.#client.query(sql, [...values])).rows;
      } catch (caught) {
        const isRefusal = /^(?!08|57P)[\dA-Z]{5}$/.test(errorCode(caught) ?? "") && errorCode(caught) !== "EPIPE";
        const { message } = caught as Error;
        if (isRefusal) throw failure("Request to PostgreSQL failed", `${message}. ${advice}`.trim());
        void this.#client.end();
        throw failure(
          "Lost the connection to PostgreSQL",
          `Any lock that this run held has ended with it: ${message}.`,
        );
      }
    });
  }

  /** For a session that holds a lock: it is never idle for long, and the server drops it a minute after we vanish. */
  async keepAlive(): Promise<void> {
    const limits = { tcp_keepalives_idle: 30, tcp_keepalives_interval: 10, tcp_keepalives_count: 3 };
    await this.query(
      Object.entries(limits)
        .map(([name, value]) => `SET ${name} = ${value}`)
        .join("; "),
    );
    this.#heartbeat = setInterval(() => this.query("SELECT 1").catch(diagnosticsOf), HEARTBEAT_MS).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    await Promise.race([this.#client.end(), sleep(1000, undefined, { ref: false })]);
  }
}
