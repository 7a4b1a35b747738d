import { homedir } from "node:os";
import { join, posix, relative, resolve } from "node:path";
import { earlyHost } from "../../config/early.ts";
import { readSourceFile } from "../../config/sources.ts";
import { placeOf, type Range } from "../../diagnostics/source.ts";
import { argumentOf, constantOf } from "../../guard/outline.ts";
import { evaluate } from "../../language/evaluate.ts";
import { readAttributes } from "../../syntax/body.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { SyntaxBlock } from "../../syntax/tree.ts";
import { stringValue, type Value } from "../../values/value.ts";
import type { Checkout } from "../git.ts";
import { fixedPartOf, globMatcher } from "../glob.ts";
import type { RootSettings } from "../settings.ts";
import { isLocalSource } from "./candidates.ts";
import { type Given, givenTo } from "./given.ts";
import type { Links } from "./links.ts";
import { readsOf, type Templates } from "./reads.ts";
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
  readonly reads: readonly { readonly name: string; readonly place: StatePlace; readonly at: Range }[];
};

const MOST_MODULE_INSTANCES = 20_000;
/** As many as Linux follows in one path. */
const MOST_LINKS = 40;

const remoteStates = (sketch: Sketch): SyntaxBlock[] =>
  blocksOfType(sketch, "data").filter(({ labels }) => labels[0] === "terraform_remote_state");

/** Works out what roots rest on, from their files alone. What many of them share is worked out once. */
export class Surveyor {
  readonly #checkout: Checkout;
  readonly #sketches: Sketches;
  readonly #links: Links;
  readonly #templates: Templates = new Map();
  readonly #needsInputs = new Map<string, boolean>();

  constructor(checkout: Checkout, sketches: Sketches, links: Links) {
    this.#links = links;
    this.#checkout = checkout;
    this.#sketches = sketches;
  }

  survey(root: string, sketch: Sketch, settings: RootSettings): Survey {
    const { top, env } = this.#checkout;
    const { variables, backend } = givenTo(root, settings, this.#checkout);
    const files = [
      posix.join(root, ".terraform.lock.hcl"),
      ...[...variables, ...backend].flatMap((one) => ("file" in one ? one.file : [])),
    ];
    const inputs: Input[] = [
      ...files.flatMap((path) => this.#withTargets({ kind: "path", path, via: [] })),
      ...settings.watch.flatMap((path) =>
        (["path", "pattern"] as const).flatMap((kind) => this.#withTargets({ kind, path, via: ["watch"] })),
      ),
    ];
    const valuesOf = (one: Given): [string, Value][] => {
      if (!("file" in one)) return [[one.name, stringValue(one.text)]];
      const name = one.file;
      try {
        const attributes = readAttributes(parseFile(readSourceFile(top, name)));
        return Array.from(attributes, ([key, { expression }]) => [key, evaluate(expression, {})]);
      } catch (caught) {
        inputs.push({ kind: "unknown", via: [`${name} cannot be read: ${faultOf(caught)}`] });
        return [];
      }
    };
    const given = new Map(variables.flatMap(valuesOf));
    const fromEnvironment = (name: string): Value | undefined => {
      const text = env[`TF_VAR_${name}`];
      return text === undefined ? undefined : stringValue(text);
    };
    const host = earlyHost(join(top, root), env.HOME ?? homedir());
    const site = new Site({ directory: root, root, sketch, host }, (name) => given.get(name) ?? fromEnvironment(name));
    const overrides = new Map(backend.flatMap(valuesOf));

    const reads: Survey["reads"][number][] = [];
    const queue = [{ site, via: [] as readonly string[], callers: [root] }];
    for (const { site: current, via, callers } of queue) {
      try {
        inputs.push(...this.#inputsOf(current, via));
        for (const block of remoteStates(current.sketch)) {
          const places = current.instances(block.body).map((instance) => placeRead(current, block, instance));
          reads.push(...places.map((place) => ({ name: block.labels[1] ?? "", place, at: block.header })));
        }
        for (const call of blocksOfType(current.sketch, "module")) {
          const { input, sites } = this.#call(current, call, via);
          if (input) inputs.push(...this.#withTargets(input));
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
      state: placeOfRoot(site, overrides),
      reads,
    };
  }

  #inputsOf(site: Site, via: readonly string[]): Input[] {
    const { sketch, host } = site;
    if (sketch.fault) return [{ kind: "unknown", via: [...via, sketch.fault] }];
    const linked = sketch.files.flatMap((path) => this.#withTargets({ kind: "path", path, via }).slice(1));
    const read = readsOf(site, this.#templates).flatMap(({ how, at, path, isPattern }): Input[] => {
      const step = `${how} at ${placeOf(at)}`;
      if (path === undefined)
        return [{ kind: "unknown", via: [...via, `${step} has a path that cannot be worked out`] }];
      const fromTop =
        relative(this.#checkout.top, resolve(host.directory, path.replace(/^~(?=\/|$)/, host.home))) || ".";
      return this.#withTargets({ kind: isPattern ? "pattern" : "path", path: fromTop, via: [...via, step] });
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
      sketch.candidates.length + remoteStates(sketch).length > 0 || blocksOfType(sketch, "module").some(inCall);
    this.#needsInputs.set(directory, depends);
    return depends;
  }

  /** The input, and the same wherever a symbolic link leads that is on its way or inside it. */
  #withTargets(input: Input): Input[] {
    if (input.kind === "unknown") return [input];
    const found = new Map([[input.path, input]]);
    for (const one of found.values()) {
      const through = (link: string, kind: typeof one.kind, path: string): void => {
        const isCircle = one.via.length - input.via.length >= MOST_LINKS;
        if (!found.has(path) && !isCircle) found.set(path, { kind, path, via: [...one.via, `the link ${link}`] });
      };
      const hop = this.#links.firstOn(one.path);
      if (hop) through(hop.link, one.kind, hop.path);
      else if (one.kind !== "module") {
        const matches = one.kind === "pattern" ? globMatcher(one.path) : undefined;
        for (const link of this.#links.under(matches ? fixedPartOf(one.path) : one.path)) {
          const target = this.#links.targetOf(link);
          // A pattern may reach through a link to a directory that it does not match itself.
          const counts = !matches || matches(link) || this.#links.isDirectory(link);
          if (target !== undefined && counts) through(link, "path", target);
        }
      }
    }
    return [...found.values()];
  }
}
