import { posix } from "node:path";

const TOKEN = /\*\*\/|\*\*|\[[!^]?[^\]]+\]|\\.|./gs;

function sourceOf(pattern: string): string {
  let depth = 0;
  const source = pattern.replace(TOKEN, (token, at: number) => {
    if (token === "**/") return "(?:.*/)?";
    if (token === "**") return ".*";
    if (token === "*") return "[^/]*";
    // Any one character will do for a class: matching too much costs a plan, and too little misses a change.
    if (token === "?" || /^\[.+\]$/s.test(token)) return "[^/]";
    if (token === "{" && pattern.includes("}", at)) {
      depth++;
      return "(?:";
    }
    if (token === "}" && depth > 0) {
      depth--;
      return ")";
    }
    return token === "," && depth > 0 ? "|" : token.slice(-1).replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return source + ")".repeat(depth);
}

/** The directory that holds all that a pattern matches. */
export const fixedPartOf = (pattern: string): string => posix.dirname(pattern.replace(/[*?[{\\].*/s, "_"));

/** `*` stays within a directory and `**` does not. A pattern also matches its own text. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const expression = new RegExp(`^${sourceOf(pattern)}$`, "s");
  return (path) => path === pattern || expression.test(path);
}

export const isWithin = (path: string, directory: string): boolean =>
  directory === "." || path === directory || path.startsWith(`${directory}/`);
