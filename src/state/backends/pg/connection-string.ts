import { readFileSync } from "node:fs";
import type { ConnectionOptions } from "node:tls";
import type { ClientConfig } from "pg";
import type { Environment } from "../../../system/environment.ts";
import { errorCode } from "../../../system/files.ts";
import { systemAuthorities } from "../../../system/http/agents.ts";
import type { BackendSettings } from "../settings.ts";

// Read here because the driver knows only URLs, and gives `sslmode` other meanings and another default than libpq.

const VARIABLES = {
  ...{ host: "PGHOST", port: "PGPORT", dbname: "PGDATABASE", user: "PGUSER", password: "PGPASSWORD" },
  ...{ sslmode: "PGSSLMODE", sslrootcert: "PGSSLROOTCERT", sslcert: "PGSSLCERT", sslkey: "PGSSLKEY" },
  ...{ options: "PGOPTIONS", application_name: "PGAPPNAME", connect_timeout: "PGCONNECT_TIMEOUT" },
};

type Keywords = Record<string, string | undefined>;

function fromUrl(text: string): Keywords {
  const url = new URL(text);
  const [host, user, password, dbname] = [
    url.hostname.replace(/^\[|\]$/g, ""),
    url.username,
    url.password,
    url.pathname.slice(1),
  ].map(decodeURIComponent);
  return { host, user, password, dbname, port: url.port, ...Object.fromEntries(url.searchParams) };
}

/** Such as `host=db password='a b'`. */
function fromPairs(text: string): Keywords {
  const keywords: Keywords = {};
  const rest = text.replace(/(\w+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|((?:\\.|[^\\\s])*))/gs, (_, name, quoted, bare) => {
    keywords[name] = (quoted ?? bare).replace(/\\(.)/gs, "$1");
    return "";
  });
  if (rest.trim()) throw new SyntaxError();
  return keywords;
}

function tlsOf(keywords: Keywords, settings: BackendSettings): ConnectionOptions | false {
  const { sslmode = "require", host } = keywords;
  if (sslmode === "disable" || host?.startsWith("/")) return false;
  if (!["require", "verify-ca", "verify-full"].includes(sslmode)) {
    throw settings.invalid("conn_str", "must have an sslmode of disable, require, verify-ca or verify-full");
  }
  const [ca, cert, key] = ["sslrootcert", "sslcert", "sslkey"].map((name) => {
    try {
      return keywords[name] && readFileSync(keywords[name], "utf8");
    } catch (caught) {
      throw settings.invalid("conn_str", `has an ${name} that cannot be read (${errorCode(caught)})`);
    }
  });
  const rejectUnauthorized = sslmode !== "require" || ca !== undefined;
  return {
    ca,
    cert,
    key,
    rejectUnauthorized,
    ...(sslmode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
}

export function clientConfig(settings: BackendSettings, env: Environment): ClientConfig {
  const text = settings.text("conn_str", "PG_CONN_STR") ?? "";
  let given: Keywords;
  try {
    given = /^postgres(ql)?:\/\//.test(text) ? fromUrl(text) : fromPairs(text);
  } catch {
    throw settings.invalid("conn_str", "must be a postgres:// URL, or keywords such as host=db dbname=states");
  }
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(VARIABLES, name));
  // A mistyped password can look like a keyword, so the name is not quoted.
  if (unknown) throw settings.invalid("conn_str", `has a keyword other than ${Object.keys(VARIABLES).join(", ")}`);
  const keywords: Keywords = Object.fromEntries(
    Object.entries(VARIABLES).map(([name, variable]) => [name, given[name] || env[variable] || undefined]),
  );
  const { host = "localhost", port = 5432, dbname, user, password, options, application_name = "plumb" } = keywords;
  return {
    ...{ host, port: Number(port), database: dbname, user, password, options, application_name },
    ssl: tlsOf(keywords, settings),
    connectionTimeoutMillis: (Number(keywords.connect_timeout) || 30) * 1000,
  };
}

/** Without `sslrootcert`, a server's certificate is verified as that of any other service is. */
export async function withAuthorities(config: ClientConfig, env: Environment): Promise<ClientConfig> {
  const { ssl } = config;
  if (typeof ssl !== "object" || !ssl.rejectUnauthorized || ssl.ca) return config;
  return { ...config, ssl: { ...ssl, ca: await systemAuthorities(env) } };
}
