import type { Cache } from "../system/cache.ts";
import type { Site } from "../system/environment.ts";
import { cacheOf } from "./cache.ts";
import { type CliConfig, readCliConfig } from "./cli-config.ts";
import type { Observer } from "./events.ts";
import { Services } from "./network/services.ts";

/** What the steps of one installation share. */
export type Installer = Site &
  Observer & { readonly config: CliConfig; readonly cache: Cache; readonly services: Services };

/** Connections last for as long as the work does. */
export async function withInstaller<T>(
  site: Site,
  observer: Observer,
  work: (installer: Installer) => Promise<T>,
): Promise<T> {
  const { directory, env } = site;
  const config = readCliConfig(site, observer.warn);
  const services = new Services(site, config, observer);
  try {
    return await work({ directory, env, ...observer, config, cache: cacheOf(site), services });
  } finally {
    await services.http.close();
  }
}
