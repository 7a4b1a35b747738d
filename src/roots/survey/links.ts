import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { posix, relative, resolve } from "node:path";
import { remember } from "../../graph/maps.ts";
import { isWithin } from "../glob.ts";

type Hop = { readonly link: string; readonly path: string };

/** The symbolic links of a repository. All paths start at its top. */
export class Links {
  readonly #top: string;
  readonly #files: readonly string[];
  readonly #targets = new Map<string, string | null>();
  readonly #hops = new Map<string, Hop | null>();
  #all: readonly string[] | undefined;

  constructor(top: string, files: readonly string[]) {
    this.#top = top;
    this.#files = files;
  }

  /** The first link on the way to a path, and the path as that link rewrites it. The path need not exist. */
  firstOn(path: string): Hop | undefined {
    const find = (): Hop | null => {
      const slash = path.lastIndexOf("/");
      const above = slash > 0 ? this.firstOn(path.slice(0, slash)) : undefined;
      if (above) return { link: above.link, path: posix.join(above.path, path.slice(slash)) };
      const target = this.targetOf(path);
      return target === undefined ? null : { link: path, path: target };
    };
    return remember(this.#hops, path, find) ?? undefined;
  }

  under(directory: string): string[] {
    this.#all ??= this.#files.filter((file) => this.targetOf(file) !== undefined);
    return this.#all.filter((link) => link !== directory && isWithin(link, directory));
  }

  isDirectory(link: string): boolean {
    return existsSync(`${resolve(this.#top, link)}/`);
  }

  targetOf(path: string): string | undefined {
    const read = (): string | null => {
      const whole = resolve(this.#top, path);
      try {
        if (!lstatSync(whole, { throwIfNoEntry: false })?.isSymbolicLink()) return null;
        return relative(this.#top, resolve(whole, "..", readlinkSync(whole))) || ".";
      } catch {
        // A pattern or a word of a command may be no possible name at all.
        return null;
      }
    };
    return remember(this.#targets, path, read) ?? undefined;
  }
}
