import type { Address } from "../addresses/address.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import { accept, withSecrets } from "../providers/lifecycle/problems.ts";
import { markedLike } from "../providers/lifecycle/stored.ts";
import type { Lease } from "../providers/provider.ts";
import { EPHEMERAL, reveal, unknownValue, type Value, withMarks } from "../values/value.ts";
import type { Connections } from "./connections.ts";
import { type Instance, testPostconditions, testPreconditions, validConfig } from "./instance.ts";
import type { Scope } from "./scope.ts";

export type LeaseProgress = {
  track<T>(
    subject: { readonly address: Address },
    activity: "open" | "renew" | "close",
    work: () => Promise<T>,
  ): Promise<T>;
  postponed(address: Address): void;
};

type Held = {
  readonly address: Address;
  readonly channel: Channel;
  lease: Lease;
  timer?: NodeJS.Timeout;
  renewal?: Promise<unknown>;
};

/** A longer delay overflows a timer, which then fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** The ephemeral resources that one phase has opened. They are renewed until it ends. */
export class Leases {
  readonly #scope: Scope;
  readonly #connections: Connections;
  readonly #progress: LeaseProgress;
  readonly #held: Held[] = [];

  constructor(scope: Scope, connections: Connections, progress: LeaseProgress) {
    this.#scope = scope;
    this.#connections = connections;
    this.#progress = progress;
  }

  async open(instance: Instance): Promise<Value> {
    const { address, node, frame } = instance;
    const scope = this.#scope;
    const channel = await this.#connections.channel(address, await this.#connections.refFor(node, instance), frame);
    const { provider, type, schema } = channel;
    return scope.limited(address, async () => {
      const before = await testPreconditions(scope, instance);
      const config = await validConfig(scope, instance, channel);
      if (!config.whollyKnown) {
        this.#progress.postponed(address);
        const unknown = withMarks(unknownValue(schema.block.type), EPHEMERAL);
        await testPostconditions(scope, instance, unknown, before);
        return unknown;
      }
      const blame = withSecrets(channel.blame, config);
      const reply = await this.#progress.track(instance, "open", async () =>
        accept(await provider.open(type, reveal(config)), blame),
      );
      const value = withMarks(markedLike(schema.block, reply.value, config), EPHEMERAL);
      const held = { address, channel: { ...channel, blame: withSecrets(blame, value) }, lease: reply };
      this.#held.push(held);
      this.#scheduleRenewal(held);
      await testPostconditions(scope, instance, value, before);
      return value;
    });
  }

  /** In the reverse of the order in which they were opened, since one may have been opened with another. */
  async close(): Promise<void> {
    for (const held of this.#held.splice(0).reverse()) {
      const { provider, type, blame } = held.channel;
      clearTimeout(held.timer);
      await held.renewal;
      clearTimeout(held.timer);
      const release = async (): Promise<unknown> => accept(await provider.release(type, held.lease), blame);
      await this.#scope.attempt(() => this.#progress.track(held, "close", release), { address: held.address.id });
    }
  }

  #scheduleRenewal(held: Held): void {
    const { provider, type, blame } = held.channel;
    if (!held.lease.renewAt) return;
    const renew = async (): Promise<void> => {
      const lease = accept(await provider.renew(type, held.lease), blame);
      held.lease = { private: lease.private ?? held.lease.private, renewAt: lease.renewAt };
      this.#scheduleRenewal(held);
    };
    held.timer = setTimeout(
      () => {
        held.renewal = this.#scope.attempt(() => this.#progress.track(held, "renew", renew), {
          address: held.address.id,
        });
      },
      Math.min(LONGEST_DELAY_MS, held.lease.renewAt.getTime() - Date.now()),
    );
  }
}
