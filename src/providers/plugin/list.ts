import { CodecError } from "../../language/values/codec.ts";
import type { ListedObject, ListRequest, ProviderProblem, ProviderReply } from "../provider.ts";
import type { BlockSchema, ResourceSchema } from "../schema.ts";
import type { PluginConnection } from "./connection.ts";
import { LIST } from "./messages.ts";
import { decode } from "./protobuf.ts";
import { fromWire, identityFromWire, problemFromWire, toWire } from "./translate.ts";

/** Reads the stream up to the limit or the first error, and then hangs up. Undefined if the provider lacks the call. */
export async function listObjects(
  connection: PluginConnection,
  { config, ...request }: ListRequest,
  schemas: { readonly config: BlockSchema; readonly object: ResourceSchema },
): Promise<ProviderReply<{ readonly objects: readonly ListedObject[] }> | undefined> {
  const [objects, problems]: [ListedObject[], ProviderProblem[]] = [[], []];
  const enough = new AbortController();
  const take = (message: Uint8Array): void => {
    const { diagnostics, displayName, ...event } = decode(LIST.response, message);
    problems.push(...diagnostics.map(problemFromWire));
    if (problems.some(({ severity }) => severity === "error")) enough.abort();
    const identity = identityFromWire(event.identity, schemas.object);
    if (enough.signal.aborted || (!identity && diagnostics.length > 0)) return;
    if (!identity) throw new CodecError("an object has no identity");
    const value = fromWire(request.includesObjects ? event.state : undefined, schemas.object.block.type);
    if (objects.push({ displayName, identity, value }) >= request.limit) enough.abort();
  };
  // What the handler of a stream throws would reach nobody.
  const thrown: unknown[] = [];
  const receive = (message: Uint8Array): void => {
    try {
      if (!enough.signal.aborted) take(message);
    } catch (caught) {
      thrown.push(caught);
      enough.abort();
    }
  };
  const sent = { ...request, config: toWire(config, schemas.config.type) };
  const isImplemented = await connection.stream(LIST, sent, receive, enough.signal);
  if (thrown.length > 0) throw thrown[0];
  return isImplemented ? { objects, problems } : undefined;
}
