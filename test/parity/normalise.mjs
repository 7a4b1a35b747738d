// What two engines may differ in, and still agree.

const VOLATILE = [
  [/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "<uuid>"],
  [/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g, "<time>"],
  [
    /\b(vpc|subnet|sg|sgr|sgrule|rtb|rtbassoc|igw|eigw|nat|acl|aclassoc|eni|eipalloc|dopt|vpc-cidr-assoc)-[0-9a-f]{8,17}\b/g,
    "$1-<id>",
  ],
  [/(deposed(?: object |(?:_key)?": "))[0-9a-f]{8}/g, "$1<key>"],
  [/registry\.(terraform\.io|opentofu\.org)/g, "<registry>"],
  [/127\.0\.0\.1:\d+/g, "<loopback>"],
  [/\b(Terraform|OpenTofu|[Pp]lumb|terraform(?= [a-z])|tofu(?= [a-z]))\b/g, "<engine>"],
];

const sortKeys = (value) =>
  Array.isArray(value)
    ? value.map(sortKeys)
    : value && typeof value === "object"
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((key) => [key, sortKeys(value[key])]),
        )
      : value;
const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));

// Lists whose order the reference engines leave to chance.
const UNORDERED = new Set([
  "resource_changes",
  "resource_drift",
  "action_invocations",
  "relevant_attributes",
  "resources",
  "instances",
  "child_modules",
  "checks",
  "check_results",
  "objects",
  "sensitive_attributes",
  "replace_paths",
  "references",
]);
const CHANGES = ["resource_changes", "resource_drift", "output_changes", "action_invocations"];

/** Terraform 1.15 still lists a forgotten object in `planned_values`, with no values. plumb leaves it out. */
function withoutForgotten(plan) {
  const isForget = ({ change }) => change.actions.join() === "forget";
  const forgotten = new Set(plan.resource_changes?.filter(isForget).map(({ address }) => address));
  if (forgotten.size === 0) return plan;
  const pruned = ({ resources = [], child_modules = [], ...module }) => ({
    ...module,
    resources: resources.filter(({ address }) => !forgotten.has(address)),
    child_modules: child_modules.map(pruned).filter((child) => child.resources.length + child.child_modules.length > 0),
  });
  return { ...plan, planned_values: { ...plan.planned_values, root_module: pruned(plan.planned_values.root_module) } };
}

const VIEWS = {
  json: (json) => json,
  changes: (plan) => pick(plan, CHANGES),
  plan: (plan) =>
    pick(withoutForgotten(plan), [
      ...CHANGES,
      "format_version",
      "variables",
      "planned_values",
      "prior_state",
      "configuration",
      "relevant_attributes",
      "checks",
      "applyable",
      "complete",
      "errored",
    ]),
  state: (state) => pick(state, ["version", "outputs", "resources", "check_results"]),
};

// JSON.parse would round these, and so hide an engine that rounds them too.
const keepLongNumbers = (json) =>
  json.replace(/"(?:[^"\\]|\\.)*"|-?[\d.]{16,}(?:[eE][+-]?\d+)?/g, (token) =>
    token[0] === '"' ? token : `"number ${token}"`,
  );

export function normalise(kind, body, masks) {
  const mask = (text) =>
    masks.reduce(
      (result, pattern) => result.replace(pattern, "<masked>"),
      VOLATILE.reduce((result, [pattern, name]) => result.replace(pattern, name), text),
    );
  if (!VIEWS[kind]) return mask(body);
  let json;
  try {
    json = JSON.parse(keepLongNumbers(body));
  } catch {
    return `not JSON: ${body.slice(0, 200)}\n`;
  }
  const order = (item) => mask(JSON.stringify(item, null, 1));
  const tidy = (key, value) => {
    if (key === "terraform_version" || (key === "identity_schema_version" && value === 0)) return undefined;
    if (!UNORDERED.has(key) || !Array.isArray(value)) return value;
    return value.toSorted((a, b) => (order(a) < order(b) ? -1 : 1));
  };
  return `${mask(JSON.stringify(sortKeys(VIEWS[kind](json)), tidy, 1))}\n`;
}
