import { createHash } from "node:crypto";
import { error, Problems } from "../diagnostics/diagnostic.ts";
import { remember } from "../graph/maps.ts";
import type { Files } from "../language/context.ts";

type Question = keyof Files;
type Answer = { readonly value: unknown } | { readonly thrown: unknown };

function digestOf(answer: Answer): string {
  if ("thrown" in answer) return "unreadable";
  const { value } = answer;
  const content =
    value instanceof Uint8Array ? value : JSON.stringify(Array.isArray(value) ? value.toSorted() : (value ?? null));
  return createHash("sha256").update(content).digest("hex");
}

export type PinnedFiles = Files & {
  /** A digest of each answer so far, by its question. */
  digests(): Map<string, string>;
  /** Asks these questions now, and throws if an answer is not the one that the plan got. */
  verify(planned: ReadonlyMap<string, string>): void;
};

/** A disk that gives one answer to each question, however the real one changes during plan and apply. */
export function pinnedFiles(disk: Files): PinnedFiles {
  const answers = new Map<string, Answer>();
  const ask = (question: Question, path: string): Answer =>
    remember(answers, `${question} ${path}`, () => {
      try {
        return { value: disk[question](path) };
      } catch (thrown) {
        return { thrown };
      }
    });
  const pinned =
    <Kind extends Question>(question: Kind) =>
    (path: string): ReturnType<Files[Kind]> => {
      const answer = ask(question, path);
      if ("thrown" in answer) throw answer.thrown;
      return answer.value as ReturnType<Files[Kind]>;
    };
  return {
    read: pinned("read"),
    kindOf: pinned("kindOf"),
    list: pinned("list"),
    digests: () => new Map(Array.from(answers, ([key, answer]) => [key, digestOf(answer)])),
    verify(planned) {
      const changed = new Set<string>();
      for (const [key, digest] of planned) {
        const [question, path] = [key.slice(0, key.indexOf(" ")), key.slice(key.indexOf(" ") + 1)];
        if (digestOf(ask(question as Question, path)) !== digest) changed.add(path);
      }
      const problems = new Problems();
      for (const path of changed) {
        const detail =
          `A file function read ${path} during the plan, and it is different now. ` +
          "Nothing was applied. Restore it, or make a new plan.";
        problems.add(error("File changed since the plan", detail));
      }
      problems.throwIfFailed();
    },
  };
}
