import type { Provisioner } from "../config/module.ts";
import { attributeSchema, blockSchema } from "../providers/define-schema.ts";
import { boolType, listType, mapType, stringType } from "../values/type.ts";
import type { Value } from "../values/value.ts";
import { decodeBody } from "./decode.ts";
import type { Place } from "./frame.ts";
import type { Scope } from "./scope.ts";

const LOCAL_EXEC = blockSchema({
  attributes: {
    command: attributeSchema({ type: stringType, required: true }),
    interpreter: attributeSchema({ type: listType(stringType), optional: true }),
    working_dir: attributeSchema({ type: stringType, optional: true }),
    environment: attributeSchema({ type: mapType(stringType), optional: true }),
    quiet: attributeSchema({ type: boolType, optional: true }),
  },
});

export const provisionerConfig = (scope: Scope, { body }: Provisioner, place: Place): Promise<Value> =>
  scope.evaluate({ ...place, unplanned: true }, (context) => decodeBody(body, LOCAL_EXEC, context));
