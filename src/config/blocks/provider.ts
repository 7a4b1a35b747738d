import { impliedSource, parseProviderSource } from "../../addresses/provider.ts";
import { parseConstraints } from "../../addresses/version.ts";
import { type Diagnostic, failure, warning } from "../../diagnostics/diagnostic.ts";
import { readPartOfBody } from "../../syntax/body.ts";
import { asItems, asKeyword } from "../../syntax/static.ts";
import type { Attribute, SyntaxBlock } from "../../syntax/tree.ts";
import type { ProviderBlock, RequiredProvider, VersionRequirement } from "../module.ts";
import { checkedName, constantText, labelOf, listOf, localProviderOf, onlyBlock, unlabelled } from "./arguments.ts";
import { withEscaped } from "./resource.ts";

const RESERVED = ["count", "depends_on", "source"];
const SHAPE = { attributes: ["alias", "version", "for_each", ...RESERVED], blocks: new Map(unlabelled("_")) };

export function versionRequirementOf(attribute: Attribute): VersionRequirement {
  const constraint = constantText(attribute) ?? "";
  parseConstraints(constraint, attribute.expression.range);
  return { constraint, at: attribute.range };
}

export const providerKey = ({ name, alias }: { readonly name: string; readonly alias: string | undefined }): string =>
  alias === undefined ? name : `${name}.${alias}`;

export function aliasOf(block: SyntaxBlock): string | undefined {
  const attribute = readPartOfBody(block.body, { attributes: ["alias"] }).attributes.get("alias");
  return attribute && checkedName(constantText(attribute) ?? "", "provider configuration alias", attribute.range);
}

export function readProviderBlock(block: SyntaxBlock, warn: (warning: Diagnostic) => void): ProviderBlock {
  const content = readPartOfBody(block.body, SHAPE);
  const reserved = RESERVED.map((name) => content.attributes.get(name)).find(Boolean);
  if (reserved) {
    throw failure(
      "Reserved argument name in provider block",
      `A provider block cannot have "${reserved.name}".`,
      reserved.nameRange,
    );
  }
  const [version, forEach] = [content.attributes.get("version"), content.attributes.get("for_each")];
  if (version) {
    const summary = "Version constraints inside provider configuration blocks are deprecated";
    warn(warning(summary, "Move the constraint to the required_providers block.", version.expression.range));
  }
  const alias = aliasOf(block);
  if (forEach && alias === undefined) {
    throw failure('Alias required when using "for_each"', "A default provider has one instance.", forEach.nameRange);
  }
  return {
    name: labelOf(block, 0, "provider local"),
    alias,
    at: block.header,
    version: version && versionRequirementOf(version),
    forEach: forEach?.expression,
    body: withEscaped(content.rest, onlyBlock(content, "_")),
  };
}

function configurationAliases(attribute: Attribute | undefined, name: string): string[] {
  return listOf(attribute).flatMap((item) => {
    const provider = localProviderOf(item);
    if (provider.name === name) return provider.alias ?? [];
    throw failure("Invalid configuration_aliases value", `Each alias has to start with "${name}.".`, item.range);
  });
}

export function readRequiredProvider(entry: Attribute): RequiredProvider {
  const { name, expression, range: at } = entry;
  const items = asItems(expression);
  if (!items) return { source: impliedSource(name), version: versionRequirementOf(entry), aliases: [], at };

  const fields = new Map<string, Attribute>();
  for (const { key, value } of items) {
    const field = key.kind === "string" || key.kind === "json-string" ? key.value : asKeyword(key);
    if (field !== "source" && field !== "version" && field !== "configuration_aliases") {
      const detail = "An entry can hold source, version and configuration_aliases. Settings go in a provider block.";
      throw failure("Invalid required_providers object", detail, key.range);
    }
    fields.set(field, { name: field, nameRange: key.range, expression: value, range: value.range });
  }
  const [source, version] = [fields.get("source"), fields.get("version")];
  return {
    source: source ? parseProviderSource(constantText(source) ?? "", source.range) : impliedSource(name),
    version: version && versionRequirementOf(version),
    aliases: configurationAliases(fields.get("configuration_aliases"), name),
    at,
  };
}
