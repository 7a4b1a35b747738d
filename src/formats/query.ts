import type { JsonRecord, JsonValue } from "./json.ts";

// What `query -json` prints, in Terraform's format. A secret is null in an object, and a placeholder in a name.

type ListJson = { readonly address: string; readonly resource_type: string };

export type FoundObjectJson = ListJson & {
  readonly display_name: string;
  readonly identity: JsonRecord<JsonValue>;
  readonly identity_version: number;
  /** With `include_resource`, or when configuration is generated. */
  readonly resource_object?: JsonRecord<JsonValue>;
  /** The generated `resource` and `import` blocks. */
  readonly config?: string;
  readonly import_config?: string;
};

/** The fields of each type of message, beside those that every run has. */
export type QueryMessages = {
  readonly list_start: {
    readonly list_start: ListJson & {
      readonly input_config?: JsonRecord<JsonValue>;
      readonly sensitive_attribute_paths?: readonly string[];
    };
  };
  readonly list_resource_found: { readonly list_resource_found: FoundObjectJson };
  readonly list_complete: { readonly list_complete: ListJson & { readonly total: number } };
};
