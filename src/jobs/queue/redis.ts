import { setTimeout as sleep } from "node:timers/promises";
import { Redis, ReplyError } from "ioredis";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { throttledNotices } from "../../support/notices.js";

const UNSUPPORTED_VERSION = /^(?:[0-5]\.|6\.[01]\.)/;
const CONNECT_TIMEOUT_MS = 10_000;
const SHUTDOWN_WAIT_MS = 3000;

/** The URL without its password, for messages. */
export function displayUrl(url: string): string {
  const { protocol, host, pathname } = parseUrl(url);
  return `${protocol}//${host}${pathname}`;
}

/** Opens a connection that survives outages: it queues commands and reconnects for as long as it takes. */
export function connectRedis(url: string, { lazyConnect = false } = {}): Redis {
  const { href, password } = parseUrl(url);
  const envPassword = password ? undefined : process.env.RECAPKIT_QUEUE_PASSWORD;
  const redis = new Redis(href, {
    lazyConnect,
    maxRetriesPerRequest: null,
    retryStrategy: (times) => Math.min(100 * times, 1000),
    ...(envPassword && { password: envPassword }),
  });
  // Every failed reconnection emits an error. They are ignored here, and `reportOutages` reports the outage once.
  return redis.on("error", () => {});
}

/** Throws unless Redis is usable now. This is checked only at the start; later outages are waited out. */
export async function requireRedis(url: string): Promise<void> {
  const redis = connectRedis(url, { lazyConnect: true });
  const failure = new Promise<never>((_, reject) => {
    redis.once("error", reject);
    AbortSignal.timeout(CONNECT_TIMEOUT_MS).onabort = () => reject(new Error("no answer"));
  });
  let version: string | undefined;
  try {
    version = /redis_version:(\S+)/.exec(await Promise.race([failure, redis.info("server")]))?.[1];
  } catch (error) {
    const reason = messageOf(error);
    const remedy = /NOAUTH|WRONGPASS|password/.test(reason)
      ? "Put its password in RECAPKIT_QUEUE_PASSWORD."
      : "Start it, or check --queue.";
    throw new RecapkitError("queue_unreachable", `Cannot use Redis at ${displayUrl(url)} (${reason}). ${remedy}`);
  } finally {
    redis.disconnect();
  }
  if (UNSUPPORTED_VERSION.test(version ?? ""))
    throw new RecapkitError("queue_unreachable", `${displayUrl(url)} runs Redis ${version}. Use 6.2 or later.`);
}

export function reportOutages(redis: Redis, url: string, notice: (message: string) => void): void {
  let isLost = false;
  redis.on("reconnecting", () => {
    if (!isLost) notice(`Redis at ${displayUrl(url)} is gone. Waiting for it.`);
    isLost = true;
  });
  redis.on("ready", () => {
    if (isLost) notice("Redis is back.");
    isLost = false;
  });
}

/** Occasionally reports commands that Redis refuses. Other errors, such as a lost lock, only make a unit run again. */
export function createRedisErrorHandler(onNotice: (message: string) => void): (error: unknown) => void {
  const notice = throttledNotices(onNotice);
  return (error) => {
    if (error instanceof ReplyError) notice("", `Redis refuses commands (${messageOf(error)}). Trying again.`);
  };
}

/** Waits briefly for commands sent during shutdown, which would never finish while Redis is down. */
export async function awaitDuringShutdown(redis: Redis, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  const waitMs = redis.status === "ready" ? SHUTDOWN_WAIT_MS : 0;
  await Promise.race([work, sleep(waitMs, undefined, { signal: timer.signal })]).catch(() => {});
  timer.abort();
}

function parseUrl(text: string): URL {
  const full = text.includes("://") ? text.trim() : `redis://${text.trim()}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.hostname && /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname)) return url;
  throw new RecapkitError("bad_option", "--queue must look like redis://localhost:6379, or rediss:// for TLS.");
}
