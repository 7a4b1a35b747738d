import type { Provider } from "./provider.ts";

/** A provider that passes each call to whichever one `current` gives at that time. It does not own that one. */
export const forwardingProvider = (current: () => Promise<Provider>): Provider => ({
  schemas: async () => (await current()).schemas(),
  validateConfiguration: async (...args) => (await current()).validateConfiguration(...args),
  configure: async (...args) => (await current()).configure(...args),
  validate: async (...args) => (await current()).validate(...args),
  upgrade: async (...args) => (await current()).upgrade(...args),
  upgradeIdentity: async (...args) => (await current()).upgradeIdentity(...args),
  read: async (...args) => (await current()).read(...args),
  plan: async (...args) => (await current()).plan(...args),
  apply: async (...args) => (await current()).apply(...args),
  import: async (...args) => (await current()).import(...args),
  move: async (...args) => (await current()).move(...args),
  readData: async (...args) => (await current()).readData(...args),
  list: async (...args) => (await current()).list(...args),
  open: async (...args) => (await current()).open(...args),
  renew: async (...args) => (await current()).renew(...args),
  release: async (...args) => (await current()).release(...args),
  planAction: async (...args) => (await current()).planAction(...args),
  invoke: async (...args) => (await current()).invoke(...args),
  call: async (...args) => (await current()).call(...args),
  interrupt: async () => {},
  close: async () => {},
});
