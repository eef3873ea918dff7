import { setTimeout as sleep } from "node:timers/promises";
import { Redis, ReplyError } from "ioredis";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { throttledNotices } from "../../support/notices.js";

const TOO_OLD = /^(?:[0-5]\.|6\.[01]\.)/;
const CONNECT_MS = 10_000;
const FAREWELL_MS = 3000;

/** The URL without its password, for messages. */
export function shownUrl(url: string): string {
  const { protocol, host, pathname } = parseUrl(url);
  return `${protocol}//${host}${pathname}`;
}

/** A connection that outlasts Redis: it keeps its commands and connects again for as long as it takes. */
export function connectRedis(url: string, { lazyConnect = false } = {}): Redis {
  const { href, password } = parseUrl(url);
  const ownPassword = password ? undefined : process.env.RECAPKIT_QUEUE_PASSWORD;
  const redis = new Redis(href, {
    lazyConnect,
    maxRetriesPerRequest: null,
    retryStrategy: (times) => Math.min(100 * times, 1000),
    ...(ownPassword && { password: ownPassword }),
  });
  // Each failed try to connect is an error. `watchRedis` tells of the outage once.
  return redis.on("error", () => {});
}

/** Refuses a Redis that cannot be used now. Once a job has begun, it is waited for instead. */
export async function requireRedis(url: string): Promise<void> {
  const redis = connectRedis(url, { lazyConnect: true });
  const fault = new Promise<never>((_, reject) => {
    redis.once("error", reject);
    AbortSignal.timeout(CONNECT_MS).onabort = () => reject(new Error("no answer"));
  });
  let version: string | undefined;
  try {
    version = /redis_version:(\S+)/.exec(await Promise.race([fault, redis.info("server")]))?.[1];
  } catch (error) {
    const said = messageOf(error);
    const remedy = /NOAUTH|WRONGPASS|password/.test(said)
      ? "Put its password in RECAPKIT_QUEUE_PASSWORD."
      : "Start it, or check --queue.";
    throw new RecapkitError("queue_unreachable", `Cannot use Redis at ${shownUrl(url)} (${said}). ${remedy}`);
  } finally {
    redis.disconnect();
  }
  if (TOO_OLD.test(version ?? ""))
    throw new RecapkitError("queue_unreachable", `${shownUrl(url)} runs Redis ${version}. Use 6.2 or later.`);
}

export function watchRedis(redis: Redis, url: string, notice: (message: string) => void): void {
  let isLost = false;
  redis.on("reconnecting", () => {
    if (!isLost) notice(`Redis at ${shownUrl(url)} is gone. Waiting for it.`);
    isLost = true;
  });
  redis.on("ready", () => {
    if (isLost) notice("Redis is back.");
    isLost = false;
  });
}

/** Tells now and then of commands that Redis refuses. Other errors, such as a lost lock, only make a unit run again. */
export function refusalNotices(onNotice: (message: string) => void): (error: unknown) => void {
  const notice = throttledNotices(onNotice);
  return (error) => {
    if (error instanceof ReplyError) notice("", `Redis refuses commands (${messageOf(error)}). Trying again.`);
  };
}

/** Waits briefly for last commands, which would never end while Redis is down. */
export async function ifRedisAnswers(redis: Redis, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  const waitMs = redis.status === "ready" ? FAREWELL_MS : 0;
  await Promise.race([work, sleep(waitMs, undefined, { signal: timer.signal })]).catch(() => {});
  timer.abort();
}

function parseUrl(text: string): URL {
  const full = text.includes("://") ? text.trim() : `redis://${text.trim()}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.hostname && /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname)) return url;
  throw new RecapkitError("bad_option", "--queue must look like redis://localhost:6379, or rediss:// for TLS.");
}
