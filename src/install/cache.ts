import { type Cache, diskCache } from "../system/cache.ts";
import type { Site } from "../system/environment.ts";
import { cacheDir } from "./paths.ts";

const NO_CACHE: Cache = { read: async () => undefined, write: async () => {} };

export const usesCache = ({ env }: Site): boolean => ["", "0", "false"].includes(env.PLUMB_NO_CACHE ?? "");

export const cacheOf = (site: Site): Cache => (usesCache(site) ? diskCache(cacheDir(site)) : NO_CACHE);
