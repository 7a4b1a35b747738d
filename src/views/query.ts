import type { FoundObject, ListCall, Listing } from "../core/engine/query/list.ts";
import { plainObjectJson, unlessEmpty } from "../core/plan/json/values.ts";
import type { FoundObjectJson, QueryMessages } from "../formats/query.ts";
import type { Writable } from "../formats/writable.ts";
import { formatNumber } from "../language/values/number.ts";
import { formatPath, markedPaths, withoutSecrets } from "../language/values/path.ts";
import { SECRET, type Value } from "../language/values/value.ts";
import { PLACEHOLDER } from "../secrets/instance-keys.ts";
import { escapeControls } from "./prose.ts";
import { type MessagePrinter, printMessage } from "./stream-message.ts";
import type { Style } from "./style.ts";

const GAP = "   ";

function textOf(value: Value): string {
  if (value.marks & SECRET) return PLACEHOLDER;
  switch (value.kind) {
    case "null":
    case "unknown":
      return `<${value.kind}>`;
    case "number":
      return formatNumber(value.value);
    case "sequence":
      return `[${value.items.map(textOf).join(",")}]`;
    case "mapping":
      return Array.from(value.entries, ([name, part]) => `${name}=${textOf(part)}`).join(",");
    default:
      return String(value.value);
  }
}

function printListing({ address, objects }: Listing): string {
  const rows = objects.map(({ identity, displayName }) => ({
    identity: escapeControls(textOf(identity)),
    name: escapeControls(textOf(displayName)),
  }));
  const width = rows.reduce((widest, { identity }) => Math.max(widest, identity.length), 0);
  return `${rows.map(({ identity, name }) => `${[address.id, identity.padEnd(width), name].join(GAP)}\n`).join("")}\n`;
}

/** A line for each object, as Terraform prints it. */
export function printListings(listings: readonly Listing[], style: Style): string {
  const empty = listings.flatMap(({ address, objects }) => (objects.length === 0 ? address.id : []));
  const notice = `${style.bold(style.yellow("Warning:"))} list block(s) [${empty.join(", ")}] returned 0 results.\n\n`;
  const tables = listings.filter(({ objects }) => objects.length > 0).map(printListing);
  return tables.join("") + (empty.length > 0 ? notice : "");
}

const line: MessagePrinter<QueryMessages> = printMessage;

const shownJson = (value: Value) => plainObjectJson(withoutSecrets(value)) ?? undefined;

const listJson = ({ address }: ListCall) => ({ address: address.id, resource_type: address.block.type });

export const streamListStart = (call: ListCall): string =>
  line("list_start", `${call.address.id}: Starting query...`, {
    list_start: {
      ...listJson(call),
      input_config: shownJson(call.config),
      sensitive_attribute_paths: unlessEmpty(markedPaths(call.config, SECRET).map(formatPath)),
    },
  });

export const foundObjectJson = (listing: Listing, found: FoundObject): Writable<FoundObjectJson> => ({
  ...listJson(listing),
  display_name: textOf(found.displayName),
  identity: shownJson(found.identity) ?? new Map(),
  identity_version: listing.identityVersion,
  resource_object: shownJson(found.value),
  config: found.blocks?.resource,
  import_config: found.blocks?.import,
});

export function streamListing(listing: Listing): string {
  const { address, objects } = listing;
  const found = objects.map((one) =>
    line("list_resource_found", `${address.id}: Result found`, { list_resource_found: foundObjectJson(listing, one) }),
  );
  const complete = { list_complete: { ...listJson(listing), total: objects.length } };
  return found.join("") + line("list_complete", `${address.id}: List complete`, complete);
}
