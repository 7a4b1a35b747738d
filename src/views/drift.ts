import { placeOf, textOf } from "../diagnostics/source.ts";
import type { AttributeDrift, DriftReport, ObjectDrift } from "../drift/triage.ts";
import { isContested } from "../drift/ways-out.ts";
import type { Location, Vanishing, Whereabouts } from "../drift/whereabouts.ts";
import { attributeName } from "../plan/differences.ts";
import { plainJson } from "../plan/json/values.ts";
import type { Redact } from "../plan/redact.ts";
import { type WritableJson, writeJson } from "../values/json.ts";
import { reveal, type Value } from "../values/value.ts";
import { briefValue } from "./brief.ts";
import { abridged, code, fitted } from "./markdown.ts";
import { counted, inert, wrap } from "./prose.ts";
import type { Style } from "./style.ts";

type Missing = Extract<ObjectDrift, { kind: "missing" }>;

const NEXT: Readonly<Record<AttributeDrift["next"] | Missing["next"], string>> = {
  creates: "creates it again",
  forgets: "forgets it",
  reverts: "reverts it",
  changes: "changes it",
  leaves: "leaves it",
  ignores: "leaves it (ignore_changes)",
  destroys: "destroys the object",
  unknown: "cannot be planned",
};

function configuredText({ configured, setting }: AttributeDrift, redact: Redact): string {
  if (configured || !setting) return briefValue(configured, redact);
  if (setting.kind === "provider") return "(left to the provider)";
  if (setting.kind === "blocks") return "(nested blocks)";
  return setting.kind === "expression" ? redact(textOf(setting.expression.range)) : "(not set)";
}

const cellsOf = (attribute: AttributeDrift, redact: Redact): string[] => [
  redact(attributeName(attribute.path)),
  configuredText(attribute, redact),
  briefValue(attribute.recorded, redact),
  briefValue(attribute.real, redact),
];

const WIDEST_CELL = 40;

/** Columns side by side. A row that is too wide for that gets a line for each value, since none may be cut. */
function table(attributes: readonly AttributeDrift[], redact: Redact): string[] {
  const header = ["attribute", "configured", "recorded", "real", "next apply"];
  const rows = attributes.map((one) => [...cellsOf(one, redact).map(inert), NEXT[one.next]]);
  const fits = (row: readonly string[]): boolean => row.every(({ length }) => length <= WIDEST_CELL);
  const narrow = rows.some(fits) ? [header, ...rows.filter(fits)] : [];
  const widths = header.map((_, at) => narrow.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), 0));
  return [
    ...narrow.map((row) =>
      row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join("  ")
        .trimEnd(),
    ),
    ...rows
      .filter((row) => !fits(row))
      .flatMap(([name = "", ...cells]) => [
        name,
        ...cells.map((cell, at) => `  ${`${header[at + 1]}:`.padEnd(12)}${cell}`),
      ]),
  ];
}

const forShell = (word: string): string => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function waysOut(object: ObjectDrift): (readonly [string, string])[] {
  const id = forShell(object.address.id);
  const record = ["Record it", "plumb apply -refresh-only"] as const;
  if (object.kind === "missing") {
    return object.next !== "forgets"
      ? [
          ["Create it again", "plumb apply"],
          ["Let it go", "delete its block, then plumb apply"],
        ]
      : [record];
  }
  if (!object.attributes.some(isContested)) return [record];
  return [
    ["Revert it", "plumb apply"],
    ["Keep it", `plumb drift -keep ${id}`],
    ["Hand it over", `plumb drift -hand-over ${id} -owner NAME`],
  ];
}

const locationText = ({ region, account }: Location): string =>
  [region && `region ${region}`, account && `account ${account}`].filter(Boolean).join(", ");

function whereaboutsLines({ recorded, searched, provider }: Whereabouts): string[] {
  const [was, now] = [locationText(recorded), locationText(searched)];
  return [...(was ? [`It was recorded in ${was}.`] : []), ...(now ? [`${provider} is set to ${now}.`] : [])];
}

const fateOf = ({ next }: Missing): string => `The next apply ${NEXT[next]}.`;

const vanishingText = ({ missing, total }: Vanishing, provider: string): string =>
  `${missing} of the ${total} objects of ${provider} vanished at once. ` +
  `Wrong credentials or a wrong region look just like this, so check those before you apply anything.`;

function headline({ objects }: DriftReport): string {
  const missing = objects.filter(({ kind }) => kind === "missing").length;
  return `${counted(objects.length - missing, "object")} changed, ${missing} missing.`;
}

const NO_DRIFT = "The real objects are as the state records them.";

export function printDriftReport(report: DriftReport, redact: Redact, style: Style): string {
  if (report.objects.length === 0) return `${style.bold(style.green("No drift."))} ${NO_DRIFT}\n`;
  const entries = report.objects.map((object) => {
    const title = `${style.bold(object.address.id)} ${object.kind === "missing" ? "is missing" : "has changed"}`;
    const facts =
      object.kind === "missing"
        ? [...whereaboutsLines(object.whereabouts).map((line) => inert(redact(line))), fateOf(object)]
        : table(object.attributes, redact);
    const ways = waysOut(object).map(([way, how]) => `${`${way}:`.padEnd(17)}${how}`);
    const body = [...facts, "", ...ways].map((line) => (line ? `  ${line}\n` : "\n")).join("");
    return `${title}${object.at ? ` (${placeOf(object.at)})` : ""}\n${body}\n`;
  });
  const warnings = report.vanishings.map(
    (one) => `${style.bold(style.yellow("Warning:"))} ${wrap(vanishingText(one, one.provider), style.width - 9)}\n\n`,
  );
  return `${entries.join("")}${warnings.join("")}${style.bold("Drift:")} ${headline(report)}\n`;
}

export function printDriftMarkdown(report: DriftReport, redact: Redact): string {
  if (report.objects.length === 0) return `## No drift\n\n${NO_DRIFT}\n`;
  const item = (object: ObjectDrift): string => {
    const facts =
      object.kind === "missing"
        ? [...whereaboutsLines(object.whereabouts).map((line) => code(redact(line))), fateOf(object)]
        : object.attributes.slice(0, 20).map((one) => {
            const [name, configured, recorded, real] = cellsOf(one, redact).map((cell) => code(abridged(cell, 200)));
            const values = `configured ${configured}, recorded ${recorded}, real ${real}`;
            return `${name}: ${values}. The next apply ${NEXT[one.next]}.`;
          });
    const more =
      object.kind === "changed" && object.attributes.length > 20 ? [`… and ${object.attributes.length - 20} more`] : [];
    const ways = waysOut(object).map(([way, how]) => `${way}: ${code(redact(how))}`);
    const head = code(redact(object.address.id)) + (object.at ? ` at ${code(placeOf(object.at))}` : "");
    return [head, ...[...facts, ...more, ...ways].map((line) => `- ${line}`)].join("\n");
  };
  const ofKind = (wanted: ObjectDrift["kind"]): string[] =>
    report.objects.filter(({ kind }) => kind === wanted).map(item);
  return fitted(`## Drift\n\n${headline(report)}\n`, [
    { title: "Warnings", items: report.vanishings.map((one) => vanishingText(one, code(one.provider))) },
    { title: "Missing", items: ofKind("missing") },
    { title: "Changed", items: ofKind("changed") },
  ]);
}

function attributeJson({ path, configured, recorded, real, next }: AttributeDrift, redact: Redact): WritableJson {
  const sides = [configured, recorded, real];
  const isSecret = (side: Value | undefined): boolean =>
    side !== undefined && briefValue(side, redact) !== briefValue(reveal(side), (text) => text);
  const sensitive = sides.some(isSecret);
  const [first, second, third] = sides.map((side) => (side && !sensitive ? plainJson(side) : null));
  return {
    path: redact(attributeName(path)),
    sensitive,
    configured: first,
    recorded: second,
    real: third,
    next_apply: next,
  };
}

const locationJson = ({ region, account }: Location): WritableJson => ({
  region: region ?? null,
  account: account ?? null,
});

export function printDriftJson({ objects, vanishings }: DriftReport, redact: Redact): string {
  const objectJson = (object: ObjectDrift): WritableJson => ({
    address: object.address.id,
    status: object.kind,
    place: object.at ? placeOf(object.at) : null,
    ...(object.kind === "changed"
      ? { attributes: object.attributes.map((one) => attributeJson(one, redact)) }
      : {
          next_apply: object.next,
          provider: object.whereabouts.provider,
          recorded_in: locationJson(object.whereabouts.recorded),
          provider_set_to: locationJson(object.whereabouts.searched),
        }),
  });
  const report = { format_version: "1.0", objects: objects.map(objectJson), vanished_at_once: vanishings };
  return `${writeJson(report, "  ")}\n`;
}
