import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function userCacheFolder(): string {
  return process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
}

/** A subfolder of recapkit's cache, which is `$RECAPKIT_CACHE` or `~/.cache/recapkit`. */
export function cacheFolder(name: string): string {
  return resolve(process.env.RECAPKIT_CACHE || join(userCacheFolder(), "recapkit"), name);
}
