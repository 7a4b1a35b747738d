import { failure, present } from "../../base/diagnostic.ts";
import type { Provisioner } from "../../config/module.ts";
import { partAt } from "../../language/values/path.ts";
import { boolType, listType, mapType, numberType, stringType, type Type } from "../../language/values/type.ts";
import type { Value } from "../../language/values/value.ts";
import { attributeSchema, blockSchema } from "../../providers/define-schema.ts";
import { decodeBody } from "./decode.ts";
import type { ExpressionPlace } from "./frame.ts";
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

const optional = (type: Type, names: readonly string[]) =>
  Object.fromEntries(names.map((name) => [name, attributeSchema({ type, optional: true })]));

const SCHEMAS = new Map(
  Object.entries({
    "local-exec": { schema: LOCAL_EXEC, oneOf: [] },
    "remote-exec": {
      schema: blockSchema({
        attributes: { ...optional(listType(stringType), ["inline", "scripts"]), ...optional(stringType, ["script"]) },
      }),
      oneOf: ["inline", "script", "scripts"],
    },
    file: {
      schema: blockSchema({
        attributes: {
          destination: attributeSchema({ type: stringType, required: true }),
          ...optional(stringType, ["source", "content"]),
        },
      }),
      oneOf: ["source", "content"],
    },
  }),
);

const CONNECTION = blockSchema({
  attributes: {
    host: attributeSchema({ type: stringType, required: true }),
    ...optional(stringType, ["type", "user", "password", "timeout", "script_path", "target_platform", "cacert"]),
    ...optional(stringType, ["private_key", "certificate", "host_key", "agent_identity"]),
    ...optional(stringType, ["proxy_scheme", "proxy_host", "proxy_user_name", "proxy_user_password"]),
    ...optional(stringType, ["bastion_host", "bastion_host_key", "bastion_user", "bastion_password"]),
    ...optional(stringType, ["bastion_private_key", "bastion_certificate"]),
    ...optional(numberType, ["port", "proxy_port", "bastion_port"]),
    ...optional(boolType, ["agent", "https", "insecure", "use_ntlm"]),
  },
});

export type ProvisionerConfig = { readonly config: Value; readonly connection: Value | undefined };

/** An unknown argument may turn out null, so it counts neither as too many nor as too few. */
function requireOneOf(names: readonly string[], config: Value, { at }: Provisioner): void {
  const kinds = names.map((name) => partAt(config, name)?.kind).filter((kind) => kind !== "null");
  if (names.length === 0 || (kinds.length > 0 && kinds.filter((kind) => kind !== "unknown").length < 2)) return;
  throw failure(
    "invalid-provisioner-configuration",
    `Set exactly one of ${names.map((name) => `"${name}"`).join(", ")}.`,
    at,
  );
}

/** local-exec connects to nothing, but as in Terraform its connection must be valid. */
export const provisionerConfig = async (
  scope: Scope,
  provisioner: Provisioner,
  place: ExpressionPlace,
): Promise<ProvisionerConfig> =>
  scope.evaluate({ ...place, unplanned: true }, (context) => {
    const { schema, oneOf } = present(SCHEMAS.get(provisioner.type), "the schema of a provisioner");
    const connection = provisioner.connection && decodeBody(provisioner.connection, CONNECTION, context);
    const config = decodeBody(provisioner.body, schema, context);
    requireOneOf(oneOf, config, provisioner);
    return { config, connection };
  });
