// To the engine a `list` block is a resource of the mode "list". Its schema is that of the whole block, around the
// provider's own for `config`:
//
//   list "aws_vpc" "all" {           list.aws_vpc.all is { config = {...}, data = [{ display_name, identity, state }] }
//     limit = 10
//     config { region = "eu" }
//   }
import { present } from "../base/diagnostic.ts";
import { partAt } from "../language/values/path.ts";
import { boolType, dynamicType, numberType } from "../language/values/type.ts";
import { type Revealed, reveal, type Value } from "../language/values/value.ts";
import { attributeSchema, blockSchema, nestedBlock } from "./define-schema.ts";
import { emptyObject } from "./rules/objects.ts";
import type { BlockSchema, ResourceSchema } from "./schema.ts";

export function listSchemaAround({ version, block }: Pick<ResourceSchema, "version" | "block">): ResourceSchema {
  const isRequired =
    [...block.attributes.values()].some(({ required }) => required) ||
    [...block.blocks.values()].some(({ minItems }) => minItems > 0);
  return {
    version,
    identity: undefined,
    block: blockSchema({
      attributes: {
        data: attributeSchema({ type: dynamicType, computed: true }),
        include_resource: attributeSchema({ type: boolType, optional: true }),
        limit: attributeSchema({ type: numberType, optional: true }),
      },
      blocks: { config: nestedBlock({ nesting: "single", schema: block, minItems: isRequired ? 1 : 0 }) },
    }),
  };
}

export const configSchemaIn = ({ block }: ResourceSchema): BlockSchema =>
  present(block.blocks.get("config"), "the config of a list").schema;

/** What the provider is sent for the value of a whole block. It gets an empty object if there is no `config`. */
export function configIn(schema: ResourceSchema, block: Value): Revealed {
  const config = partAt(block, "config");
  return config && config.kind !== "null" ? reveal(config) : emptyObject(configSchemaIn(schema));
}
