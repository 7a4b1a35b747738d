import { failure } from "../../diagnostics/diagnostic.ts";
import type { LockSlot } from "../remote/lease.ts";
import { type Aws, describeReply, errorName } from "./aws.ts";

/** What `dynamodb_table` holds for one state. `path` is its bucket and key. */
export type TableEntries = {
  readonly lock: LockSlot;
  /** The references refuse a state whose MD5 is not this one, if there is one. */
  readDigest(): Promise<string | undefined>;
  writeDigest(digest: string | undefined): Promise<void>;
};

type Item = Readonly<Record<string, { readonly S?: string }>>;

export function tableEntries(aws: Aws, table: string, path: string): TableEntries {
  /** Undefined if the request's condition does not hold. */
  async function call(action: string, input: object): Promise<{ readonly Item?: Item } | undefined> {
    const reply = await aws.call("dynamodb", {
      method: "POST",
      url: aws.endpoint("dynamodb"),
      headers: { "content-type": "application/x-amz-json-1.0", "x-amz-target": `DynamoDB_20120810.${action}` },
      body: JSON.stringify({ TableName: table, ...input }),
    });
    if (reply.status === 200 && reply.text.startsWith("{")) return JSON.parse(reply.text);
    if (errorName(reply) === "ConditionalCheckFailedException") return undefined;
    throw failure("Request to DynamoDB failed", `${action} on the table "${table}": ${describeReply(reply)}`);
  }

  const lockKey = { LockID: { S: path } };
  const digestKey = { LockID: { S: `${path}-md5` } };
  const get = async (Key: Item): Promise<Item | undefined> =>
    (await call("GetItem", { Key, ConsistentRead: true }))?.Item;
  const holding = (text: string | undefined): object =>
    text === undefined
      ? { ConditionExpression: "attribute_not_exists(LockID)" }
      : { ConditionExpression: "Info = :info", ExpressionAttributeValues: { ":info": { S: text } } };

  return {
    lock: {
      name: `s3://${path}`,
      now: aws.now,
      async read() {
        const item = await get(lockKey);
        return item && { text: item.Info?.S ?? "", version: item.Info?.S ?? "" };
      },
      swap: async (text, expected) =>
        (await call("PutItem", { Item: { ...lockKey, Info: { S: text } }, ...holding(expected) })) && text,
      async clear(expected) {
        await call("DeleteItem", { Key: lockKey, ...holding(expected) });
      },
    },
    readDigest: async () => (await get(digestKey))?.Digest?.S,
    async writeDigest(digest) {
      if (digest) await call("PutItem", { Item: { ...digestKey, Digest: { S: digest } } });
      else await call("DeleteItem", { Key: digestKey });
    },
  };
}
