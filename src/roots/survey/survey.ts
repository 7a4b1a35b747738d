import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, relative, resolve } from "node:path";
import { earlyHost } from "../../config/early.ts";
import { fileNames, readSourceFile } from "../../config/sources.ts";
import { placeOf, type Range } from "../../diagnostics/source.ts";
import { remember } from "../../graph/maps.ts";
import { argumentOf, constantOf } from "../../guard/outline.ts";
import { evaluate } from "../../language/evaluate.ts";
import { readAttributes } from "../../syntax/body.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { SyntaxBlock } from "../../syntax/tree.ts";
import { stringValue, type Value } from "../../values/value.ts";
import type { Checkout } from "../git.ts";
import type { RootSettings } from "../settings.ts";
import { candidatesIn, isLocalSource, readsOf } from "./reads.ts";
import { Site, textIn } from "./site.ts";
import { blocksOfType, faultOf, type Sketch, type Sketches } from "./sketch.ts";
import { placeOfRoot, placeRead, type StatePlace } from "./state-place.ts";

/** Something in the repository that a root's plan rests on. `via` says how the root comes to it. */
export type Input = {
  readonly via: readonly string[];
} /** `module`: the configuration files in a directory. `path`: a file, or all that is under a directory. */ & (
  | { readonly kind: "module" | "path" | "pattern"; readonly path: string }
  | { readonly kind: "unknown" }
);

export type Survey = {
  readonly inputs: readonly Input[];
  readonly state: StatePlace;
  /** Its `terraform_remote_state` data sources. */
  readonly reads: readonly { readonly place: StatePlace; readonly at: Range }[];
};

const MOST_MODULE_INSTANCES = 20_000;

const remoteStates = (sketch: Sketch): SyntaxBlock[] =>
  blocksOfType(sketch, "data").filter(({ labels }) => labels[0] === "terraform_remote_state");

/** Works out what roots rest on, from their files alone. What many of them share is worked out once. */
export class Surveyor {
  readonly #checkout: Checkout;
  readonly #sketches: Sketches;
  readonly #realPaths = new Map<string, string>();
  readonly #needsInputs = new Map<string, boolean>();

  constructor(checkout: Checkout, sketches: Sketches) {
    this.#checkout = checkout;
    this.#sketches = sketches;
  }

  survey(root: string, sketch: Sketch, { varFiles, backendConfig, watch }: RootSettings): Survey {
    const { top, env } = this.#checkout;
    const own = fileNames(join(top, root)) ?? [];
    const automatic = [/^terraform\.tfvars(\.json)?$/, /\.auto\.tfvars(\.json)?$/].flatMap((pattern) =>
      own.filter((name) => pattern.test(name)).map((name) => posix.join(root, name)),
    );
    const backendFiles = backendConfig.filter((text) => !text.includes("="));
    const files = [...automatic, posix.join(root, ".terraform.lock.hcl"), ...varFiles, ...backendFiles];
    const inputs: Input[] = [
      ...files.flatMap((path) => this.#withTarget({ kind: "path", path, via: [] })),
      ...watch.flatMap((path) =>
        (["path", "pattern"] as const).flatMap((kind) => this.#withTarget({ kind, path, via: ["watch"] })),
      ),
    ];
    const valuesIn = (name: string): [string, Value][] => {
      try {
        const attributes = readAttributes(parseFile(readSourceFile(top, name)));
        return Array.from(attributes, ([key, { expression }]) => [key, evaluate(expression, {})]);
      } catch (caught) {
        inputs.push({ kind: "unknown", via: [`${name} cannot be read: ${faultOf(caught)}`] });
        return [];
      }
    };
    const given = new Map([...automatic, ...varFiles].flatMap(valuesIn));
    const fromEnvironment = (name: string): Value | undefined => {
      const text = env[`TF_VAR_${name}`];
      return text === undefined ? undefined : stringValue(text);
    };
    const host = earlyHost(join(top, root), env.HOME ?? homedir());
    const site = new Site({ directory: root, root, sketch, host }, (name) => given.get(name) ?? fromEnvironment(name));
    const overrides = backendConfig.flatMap((text): [string, Value][] => {
      const [, name, value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
      return name === undefined ? valuesIn(text) : [[name.trim(), stringValue(value)]];
    });

    const reads: Survey["reads"][number][] = [];
    const queue = [{ site, via: [] as readonly string[], callers: [root] }];
    for (const { site: current, via, callers } of queue) {
      try {
        inputs.push(...this.#inputsOf(current, via));
        for (const block of remoteStates(current.sketch)) {
          const places = current.instances(block.body).map((instance) => placeRead(current, block, instance));
          reads.push(...places.map((place) => ({ place, at: block.header })));
        }
        for (const call of blocksOfType(current.sketch, "module")) {
          const { input, sites } = this.#call(current, call, via);
          if (input) inputs.push(...this.#withTarget(input));
          const fresh = sites.filter(({ directory }) => !callers.includes(directory));
          queue.push(
            ...fresh.map((one) => ({ site: one, via: input?.via ?? via, callers: [...callers, one.directory] })),
          );
        }
      } catch (caught) {
        inputs.push({ kind: "unknown", via: [...via, faultOf(caught)] });
      }
      if (queue.length <= MOST_MODULE_INSTANCES) continue;
      inputs.push({ kind: "unknown", via: ["it has too many module instances to follow"] });
      break;
    }
    return {
      inputs: [{ kind: "module", path: root, via: [] }, ...inputs],
      state: placeOfRoot(site, new Map(overrides)),
      reads,
    };
  }

  #inputsOf(site: Site, via: readonly string[]): Input[] {
    const { sketch, host } = site;
    if (sketch.fault) return [{ kind: "unknown", via: [...via, sketch.fault] }];
    const linked = sketch.files.flatMap((path) => this.#withTarget({ kind: "path", path, via }).slice(1));
    const read = readsOf(site).flatMap(({ how, at, path, isPattern }): Input[] => {
      const step = `${how} at ${placeOf(at)}`;
      if (path === undefined)
        return [{ kind: "unknown", via: [...via, `${step} has a path that cannot be worked out`] }];
      const fromTop =
        relative(this.#checkout.top, resolve(host.directory, path.replace(/^~(?=\/|$)/, host.home))) || ".";
      return this.#withTarget({ kind: isPattern ? "pattern" : "path", path: fromTop, via: [...via, step] });
    });
    return [...linked, ...read];
  }

  #call(
    caller: Site,
    { labels, body, header }: SyntaxBlock,
    above: readonly string[],
  ): { input?: Input; sites: Site[] } {
    const source = textIn(caller.argument(body, "source"));
    const step = `module.${labels[0]} at ${placeOf(header)}`;
    if (source === undefined) {
      return {
        input: { kind: "unknown", via: [...above, `${step} has a source that cannot be worked out`] },
        sites: [],
      };
    }
    if (!isLocalSource(source)) return { sites: [] };
    const directory = posix.join(caller.directory, source.replaceAll("\\", "/"), ".");
    const input = { kind: "module", path: directory, via: [...above, step] } as const;
    const sketch = this.#sketches(directory);
    if (!sketch) return { input, sites: [] };
    const instances = this.#dependsOnInputs(directory) ? caller.instances(body) : [];
    const place = { directory, sketch, root: caller.root, host: caller.host };
    const sites = (instances.length > 0 ? instances : [undefined]).map(
      (instance) => new Site(place, (name) => caller.argument(body, name, instance)),
    );
    return { input, sites };
  }

  /** Whether the instances of a module could differ in what they read. */
  #dependsOnInputs(directory: string): boolean {
    const known = this.#needsInputs.get(directory);
    const sketch = this.#sketches(directory);
    if (known !== undefined || !sketch) return known ?? false;
    this.#needsInputs.set(directory, true);
    const inCall = ({ body }: SyntaxBlock): boolean => {
      const source = constantOf(argumentOf(body, "source"));
      return (
        source === undefined || (isLocalSource(source) && this.#dependsOnInputs(posix.join(directory, source, ".")))
      );
    };
    const depends =
      candidatesIn(sketch).length + remoteStates(sketch).length > 0 || blocksOfType(sketch, "module").some(inCall);
    this.#needsInputs.set(directory, depends);
    return depends;
  }

  /** The input and, if a symbolic link is on its way, the same at the place that the link leads to. */
  #withTarget(input: Input): Input[] {
    if (input.kind === "unknown") return [input];
    const path = this.#realPath(input.path);
    return path === input.path ? [input] : [input, { ...input, path, via: [...input.via, `the link ${input.path}`] }];
  }

  #realPath(path: string): string {
    const { top } = this.#checkout;
    return remember(this.#realPaths, path, () => {
      try {
        return relative(top, realpathSync.native(resolve(top, path))) || ".";
      } catch {
        // What is gone, or is a pattern, may still lie in a directory that is linked.
        const parent = posix.dirname(path);
        return parent === path ? path : posix.join(this.#realPath(parent), posix.basename(path));
      }
    });
  }
}
