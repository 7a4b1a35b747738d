// A configuration as plain data, from which the tests derive both its text and, by themselves, what it means.

/** Mulberry32. */
export function randomness(seed) {
  let state = seed >>> 0;
  const next = () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return { below, chance: (odds) => next() < odds, pick: (items) => items[below(items.length)] };
}

const REPETITIONS = [
  undefined,
  undefined,
  { count: 0 },
  { count: 1 },
  { count: 2 },
  { keys: ["a"] },
  { keys: ["a", "b"] },
];
/** With `keys`, the block's `count` or `for_each` is not known until the other exists, if the model `defers`. */
const MANNERS = ["mutable", "immutable", "depends_on", "trigger", "keys", "keys"];
/** A block may use those before it. The zones are the root before the module, the module, and the root after it. */
const [BEFORE, INSIDE, AFTER] = [0, 1, 2];

export const blockId = ({ zone, name }) => `${zone === INSIDE ? "module.m." : ""}fake_thing.${name}`;

const keysOf = (repetition) =>
  repetition
    ? (repetition.keys?.map((key) => `["${key}"]`) ?? [0, 1].slice(0, repetition.count).map((key) => `[${key}]`))
    : [""];

export const addressesOf = (model, block) =>
  (block.zone === INSIDE ? keysOf(model.repetition).map((key) => `module.m${key}.`) : [""]).flatMap((module) =>
    keysOf(block.repetition).map((key) => `${module}fake_thing.${block.name}${key}`),
  );

function addBlock(model, random) {
  const uses = model.blocks
    .filter(() => random.chance(0.35))
    .map(({ serial }) => ({ serial, manner: random.pick(MANNERS) }));
  const serial = model.serials++;
  model.blocks.push({
    serial,
    name: `r${serial}`,
    zone: random.pick([BEFORE, BEFORE, INSIDE, AFTER]),
    repetition: random.pick(REPETITIONS),
    flagged: random.chance(0.2),
    hosted: random.chance(0.15),
    immutable: 0,
    mutable: 0,
    uses,
  });
}

const EDITS = {
  replace: (_, block) => block.immutable++,
  replaceAgain: (_, block) => block.immutable++,
  update: (_, block) => block.mutable++,
  flag: (_, block) => Object.assign(block, { flagged: !block.flagged }),
  repeat: (_, block, random) => Object.assign(block, { repetition: random.pick(REPETITIONS) }),
  repeatModule: (model, _, random) => Object.assign(model, { repetition: random.pick(REPETITIONS) }),
  remove: (model, block) => model.blocks.splice(model.blocks.indexOf(block), 1),
  add: (model, _, random) => addBlock(model, random),
  host: (model, block) => Object.assign(model, { host: block.serial }),
  link: (model, block, random) =>
    block.uses.push({ serial: random.pick(model.blocks).serial, manner: random.pick(MANNERS) }),
  unlink: (_, block) => block.uses.pop(),
  reverse(model, block, random) {
    const used = model.blocks.find(({ serial }) => serial === block.uses[0]?.serial);
    if (!used || used.zone !== block.zone) return;
    const [from, to] = [model.blocks.indexOf(block), model.blocks.indexOf(used)];
    [model.blocks[from], model.blocks[to]] = [used, block];
    used.uses.push({ serial: block.serial, manner: random.pick(MANNERS) });
  },
  rename(model, block) {
    const from = block.name;
    block.name = `r${model.serials++}`;
    model.moves.push({ inside: block.zone === INSIDE, from, to: block.name });
  },
};

function sortByZone(model) {
  model.blocks.sort((a, b) => a.zone - b.zone);
  return model;
}

export function randomModel(random, fewestBlocks = 2) {
  const model = {
    blocks: [],
    serials: 0,
    repetition: random.pick(REPETITIONS),
    host: random.below(3),
    /** The block that the module's own `count` or `for_each` waits for. */
    gate: random.below(4),
    defers: false,
    moves: [],
    imports: [],
  };
  for (let left = fewestBlocks + random.below(5); left > 0; left--) addBlock(model, random);
  return sortByZone(model);
}

export function editModel(model, random) {
  for (let left = 1 + random.below(4); left > 0 && model.blocks.length > 0; left--) {
    random.pick(Object.values(EDITS))(model, random.pick(model.blocks), random);
    sortByZone(model);
  }
}

/** The references that count: those to a block that exists and comes earlier. */
export const linksOf = ({ blocks }, block) =>
  block.uses.flatMap(({ serial, manner }) => {
    const used = blocks.slice(0, blocks.indexOf(block)).find((other) => other.serial === serial);
    return used ? { used, manner } : [];
  });

/** The block that configures the provider `fake.hosted`. It is the first, so that no cycle is possible. */
const hostOf = ({ blocks: [first], host }) => (first?.zone === BEFORE && first.serial === host ? first : undefined);

const gateOf = ({ blocks, gate, repetition }) =>
  repetition && blocks.find(({ zone, serial }) => zone === BEFORE && serial === gate);

const isHosted = (model, block) => block.hosted && block.zone !== INSIDE && block !== hostOf(model);

/** The ids of all the blocks that a block uses, directly or not. */
export function usedBy(model, block) {
  const inside = model.blocks.filter(({ zone }) => zone === INSIDE);
  const direct = linksOf(model, block).flatMap(({ used }) =>
    used.zone === INSIDE && block.zone === AFTER ? inside : used,
  );
  if (block.zone === INSIDE && gateOf(model)) direct.push(gateOf(model));
  if (isHosted(model, block) && hostOf(model)) direct.push(hostOf(model));
  return new Set(direct.flatMap((used) => [blockId(used), ...usedBy(model, used)]));
}

export const hostId = (model) => hostOf(model) && blockId(hostOf(model));

/** The keys are always those of the repetition, but are not known before each of `awaited` is. */
function repetitionText(repetition, awaited) {
  if (!repetition) return "";
  const gated = (never, wanted) =>
    awaited.length > 0 ? `contains([${awaited.join(", ")}], "never") ? ${never} : ${wanted}` : wanted;
  return repetition.keys
    ? `for_each = toset(${gated('["never"]', JSON.stringify(repetition.keys))})`
    : `count = ${gated(9, repetition.count)}`;
}

const keyText = (repetition) => (!repetition ? "" : repetition.keys ? "-${each.key}" : "-${count.index}");

export const idsText = ({ name, repetition }) =>
  `join(",", ${repetition ? `[for one in fake_thing.${name} : one.id]` : `[fake_thing.${name}.id]`})`;

function blockText(model, block) {
  const written = { mutable: [block.mutable], immutable: [block.immutable], depends_on: [], trigger: [], keys: [] };
  for (const { used, manner } of linksOf(model, block)) {
    const isNear = (used.zone === INSIDE) === (block.zone === INSIDE);
    const far = block.zone === INSIDE ? `var.${used.name}` : "module.m";
    const value = isNear ? idsText(used) : block.zone === INSIDE ? far : "jsonencode(module.m)";
    if (manner === "mutable" || manner === "immutable") written[manner].push(value);
    else if (manner === "keys" && block.repetition && model.defers) written.keys.push(value);
    else if (isNear) written[manner === "keys" ? "depends_on" : manner].push(`fake_thing.${used.name}`);
    else written.depends_on.push(far);
  }
  return `resource "fake_thing" "${block.name}" {
    ${repetitionText(block.repetition, written.keys)}
    ${isHosted(model, block) ? "provider = fake.hosted" : ""}
    name       = "${block.zone === INSIDE ? "${var.prefix}-" : ""}s${block.serial}${keyText(block.repetition)}"
    mutable    = join(" ", [${written.mutable.join(", ")}])
    immutable  = join(" ", [${written.immutable.join(", ")}])
    depends_on = [${written.depends_on.join(", ")}]
    lifecycle {
      create_before_destroy = ${block.flagged}
      replace_triggered_by  = [${written.trigger.join(", ")}]
    }
  }`;
}

export function filesOf(model) {
  const inside = model.blocks.filter(({ zone }) => zone === INSIDE);
  const inputs = [...new Set(inside.flatMap((block) => linksOf(model, block).map(({ used }) => used)))].filter(
    ({ zone }) => zone === BEFORE,
  );
  const gate = gateOf(model);
  const moves = (wanted) =>
    model.moves
      .filter((move) => move.inside === wanted)
      .map(({ from, to }) => `moved {\nfrom = fake_thing.${from}\nto = fake_thing.${to}\n}`);
  const root = [
    `provider "fake" {\nalias = "hosted"\nendpoint = ${hostOf(model) ? idsText(hostOf(model)) : "null"}\n}`,
    ...model.blocks.filter(({ zone }) => zone !== INSIDE).map((block) => blockText(model, block)),
    `module "m" {\nsource = "./m"\nprefix = "m${keyText(model.repetition)}"`,
    repetitionText(model.repetition, gate && model.defers ? [idsText(gate)] : []),
    gate && !model.defers ? `depends_on = [fake_thing.${gate.name}]` : "",
    ...inputs.map((used) => `${used.name} = ${idsText(used)}`),
    "}",
    ...moves(false),
    ...model.blocks
      .filter(({ zone, serial }) => zone !== INSIDE && serial % 2 === 0)
      .map((block) => `output "${block.name}" {\nvalue = ${idsText(block)}\nsensitive = ${block.flagged}\n}`),
    ...model.imports.map(({ to, id }) => `import {\nto = ${to}\nid = "${id}"\n}`),
  ];
  const module = [
    'variable "prefix" {}',
    ...inputs.map(({ name }) => `variable "${name}" {}`),
    ...inside.flatMap((block) => [blockText(model, block), `output "${block.name}" { value = ${idsText(block)} }`]),
    ...moves(true),
  ];
  return { "main.tf": root.join("\n"), "m/main.tf": module.join("\n") };
}
