import type { Eventually } from "../../base/eventually.ts";
import type { Address } from "../../language/addresses/address.ts";
import { EPHEMERAL, reveal, unknownValue, type Value, withMarks } from "../../language/values/value.ts";
import { checkReply, withSecrets } from "../../providers/lifecycle/problems.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import { markedLike } from "../../providers/lifecycle/stored.ts";
import type { EphemeralLease } from "../../providers/provider.ts";
import type { ConfiguredProviders } from "./configured-providers.ts";
import { type Instance, testPostconditions, testPreconditions, validConfig } from "./instance.ts";
import type { Scope } from "./scope.ts";

export type EphemeralProgress = {
  track<T>(
    subject: { readonly address: Address },
    activity: "open" | "renew" | "close",
    work: () => Promise<T>,
  ): Promise<T>;
  postponed(address: Address): void;
};

type OpenResource = {
  readonly address: Address;
  readonly client: ResourceClient;
  lease: EphemeralLease;
  timer?: NodeJS.Timeout;
  renewal?: Eventually<unknown>;
};

/** A longer delay overflows a timer, which then fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** The ephemeral resources that one phase has opened. They are renewed until it ends. */
export class EphemeralResources {
  readonly #scope: Scope;
  readonly #providers: ConfiguredProviders;
  readonly #progress: EphemeralProgress;
  readonly #opened: OpenResource[] = [];

  constructor(scope: Scope, configuredProviders: ConfiguredProviders, progress: EphemeralProgress) {
    this.#scope = scope;
    this.#providers = configuredProviders;
    this.#progress = progress;
  }

  async open(instance: Instance): Promise<Value> {
    const { address, node } = instance;
    const scope = this.#scope;
    const client = await this.#providers.clientFor(address, await this.#providers.refFor(node, instance));
    const { provider, type, schema } = client;
    return scope.limited(address, async () => {
      const before = await testPreconditions(scope, instance);
      const config = await validConfig(scope, instance, client);
      if (!config.whollyKnown) {
        this.#progress.postponed(address);
        const unknown = withMarks(unknownValue(schema.block.type), EPHEMERAL);
        await testPostconditions(scope, instance, unknown, before);
        return unknown;
      }
      const diagnosticContext = withSecrets(client.diagnosticContext, config);
      const reply = await this.#progress.track(instance, "open", async () =>
        checkReply(await provider.open(type, reveal(config)), diagnosticContext),
      );
      const value = withMarks(markedLike(schema.block, reply.value, config), EPHEMERAL);
      const resource = {
        address,
        client: { ...client, diagnosticContext: withSecrets(diagnosticContext, value) },
        lease: reply,
      };
      this.#opened.push(resource);
      this.#scheduleRenewal(resource);
      await testPostconditions(scope, instance, value, before);
      return value;
    });
  }

  /** Closes the resources in reverse order of opening, since a later one may depend on an earlier one. */
  async close(): Promise<void> {
    for (const resource of this.#opened.splice(0).reverse()) {
      const { provider, type, diagnosticContext } = resource.client;
      clearTimeout(resource.timer);
      await resource.renewal;
      clearTimeout(resource.timer);
      const release = async (): Promise<unknown> =>
        checkReply(await provider.release(type, resource.lease), diagnosticContext);
      await this.#scope.attempt(() => this.#progress.track(resource, "close", release), {
        address: resource.address.id,
      });
    }
  }

  #scheduleRenewal(resource: OpenResource): void {
    const { provider, type, diagnosticContext } = resource.client;
    if (!resource.lease.renewAt) return;
    const renew = async (): Promise<void> => {
      const lease = checkReply(await provider.renew(type, resource.lease), diagnosticContext);
      resource.lease = { private: lease.private ?? resource.lease.private, renewAt: lease.renewAt };
      this.#scheduleRenewal(resource);
    };
    resource.timer = setTimeout(
      () => {
        resource.renewal = this.#scope.attempt(() => this.#progress.track(resource, "renew", renew), {
          address: resource.address.id,
        });
      },
      Math.min(LONGEST_DELAY_MS, resource.lease.renewAt.getTime() - Date.now()),
    );
  }
}
