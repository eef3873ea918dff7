import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { untilAborted } from "../../support/abort.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { throttledNotices } from "../../support/notices.js";
import { KEYS } from "../queue/protocol.js";
import { connectRedis, requireRedis } from "../queue/redis.js";
import type { RunContext } from "../run.js";
import { RpcServer } from "./rpc-server.js";

/** Where a run's workers send their model replies. It is saved, so that the next run can collect any left there. */
export interface LastQueue {
  /** The Redis URL, without its password. */
  url: string;
  /** The output folder's id in Redis keys. */
  folder: string;
  /** The longest that one of the run's calls can take. */
  callMs: number;
}

/** Waits for workers to finish the calls of the folder's last run, which would otherwise be paid for twice. */
export async function awaitEarlierCalls(
  redis: Redis,
  { folder, callMs }: Omit<LastQueue, "url">,
  onNotice: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const notice = throttledNotices(onNotice);
  for (const since = Date.now(); Date.now() - since < callMs && !signal.aborted; ) {
    const [, workers] = (await redis.pubsub("NUMSUB", KEYS.presence(folder))) as [string, number];
    if (workers === 0) return;
    if (Date.now() - since > 2000) notice("", "Waiting for workers to finish the calls of the last run.");
    await sleep(100);
  }
}

/** Stores the replies that an earlier run's workers left in a Redis which this run does not use. */
export async function recoverReplies(run: RunContext, lastQueue: LastQueue): Promise<void> {
  const { settings, control, notice } = run;
  try {
    await requireRedis(lastQueue.url);
  } catch (error) {
    const cause = `The last run's workers may have left paid replies in Redis. ${messageOf(error)}`;
    // With the password the replies could be recovered, so paying for them again needs the user's consent.
    if (cause.includes("RECAPKIT_QUEUE_PASSWORD") && !settings.overwrite)
      throw new RecapkitError("queue_unreachable", `${cause} Or add --overwrite to pay for them again.`);
    notice(`Redis at ${lastQueue.url} cannot be reached, so the calls that were in flight there are made again.`);
    return;
  }
  const redis = connectRedis(lastQueue.url);
  const { stop } = control.signals;
  const rpcServer = new RpcServer(redis, lastQueue.folder, run);
  try {
    await untilAborted(awaitEarlierCalls(redis, lastQueue, notice, stop), stop);
    await untilAborted(rpcServer.processBacklog(), stop);
    stop.throwIfAborted();
  } finally {
    rpcServer.close();
    redis.disconnect();
  }
}
