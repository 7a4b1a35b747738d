import type { Environment, PluginOptions } from "./options.ts";

const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF"];
const rankOf = (level: string): number => Math.max(0, LEVELS.indexOf(level.toUpperCase()));

const KEPT_LINES = 40;
const KEPT_LINE_LENGTH = 500;
const MAX_LINE_LENGTH = 1 << 20;

const wantedRank = ({ env, log }: PluginOptions): number =>
  rankOf((log && (env.TF_LOG_PROVIDER || env.TF_LOG)) || "OFF");

/** Left alone, the SDKs log everything, which triples a provider's work on small calls. */
export function logSettings(options: PluginOptions): Environment {
  if (wantedRank(options) < rankOf("OFF")) return {};
  const own = `PROVIDER_${options.source.type.toUpperCase().replaceAll("-", "_")}`;
  const loggers = ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", own];
  return Object.fromEntries(loggers.map((name) => [`TF_LOG_${name}`, "off"]));
}

type Entry = { readonly level: string | undefined; readonly message: string; readonly fields: string };

function entryOf(line: string): Entry {
  try {
    const record = line.startsWith("{") ? (JSON.parse(line) as Record<string, unknown>) : {};
    const { "@level": level, "@message": message, "@timestamp": _, ...rest } = record;
    if (typeof level === "string") {
      const fields = Object.entries(rest).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
      return { level: level.toUpperCase(), message: String(message), fields: fields.join("") };
    }
  } catch {
    // Text that only looks like a record is text.
  }
  return { level: /^[\d/:. ]*\[(TRACE|DEBUG|INFO|WARN|ERROR)\]/.exec(line)?.[1], message: line, fields: "" };
}

export type PluginOutput = {
  /** Gives a function to feed with the text of one stream. */
  reader(): (text: string) => void;
  /** What best explains a failure. Routine log records are left out, since they may quote secrets. */
  lastWords(): string;
};

export function pluginOutput(options: PluginOptions): PluginOutput {
  const wanted = wantedRank(options);
  const unfinished: { text: string }[] = [];
  let kept: string[] = [];
  let panicked = false;

  const take = (line: string): void => {
    if (!line.trim()) return;
    const { level, message, fields } = entryOf(line);
    if (rankOf(level ?? "DEBUG") >= wanted) {
      const origin = `provider.${options.source.type}`;
      options.log?.(`${new Date().toISOString()} [${level ?? "DEBUG"}] ${origin}: ${message}${fields}`);
    }
    if (level !== undefined && level !== "ERROR") return;
    // A Go panic gives its cause first, and then more stack than anyone needs.
    if (!panicked && /^(panic|fatal error): /.test(line)) [kept, panicked] = [[], true];
    kept.push(message.slice(0, KEPT_LINE_LENGTH));
    if (kept.length > KEPT_LINES) kept.splice(panicked ? -1 : 0, 1);
  };

  return {
    reader() {
      const partial = { text: "" };
      unfinished.push(partial);
      return (text) => {
        const lines = (partial.text + text).split(/\r?\n/);
        partial.text = (lines.pop() ?? "").slice(0, MAX_LINE_LENGTH);
        lines.forEach(take);
      };
    },
    lastWords() {
      for (const partial of unfinished) {
        take(partial.text);
        partial.text = "";
      }
      return kept.join("\n");
    },
  };
}
