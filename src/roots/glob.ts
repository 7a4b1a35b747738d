const TOKEN = /\*\*\/|\*\*|\[[!^]?[^\]]+\]|\{[^{}]*\}|\\.|./gs;

function sourceOf(pattern: string): string {
  return pattern.replace(TOKEN, (token) => {
    if (token === "**/") return "(?:.*/)?";
    if (token === "**") return ".*";
    if (token === "*") return "[^/]*";
    // Any one character will do for a class: matching too much costs a plan, and too little misses a change.
    if (token === "?" || /^\[.+\]$/s.test(token)) return "[^/]";
    if (/^\{.*\}$/s.test(token)) return `(?:${token.slice(1, -1).split(",").map(sourceOf).join("|")})`;
    return token.slice(-1).replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
}

/** `*` stays within a directory and `**` does not. A pattern also matches its own text. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const expression = new RegExp(`^${sourceOf(pattern)}$`, "s");
  return (path) => path === pattern || expression.test(path);
}

export const isWithin = (path: string, directory: string): boolean =>
  directory === "." || path === directory || path.startsWith(`${directory}/`);
