import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { untilAborted } from "../../support/abort.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { throttledNotices } from "../../support/notices.js";
import { KEYS } from "../queue/protocol.js";
import { connectRedis, requireRedis } from "../queue/redis.js";
import type { Run } from "../run.js";
import { Inbox } from "./rpc-server.js";

/** What a folder remembers of a run on workers, until all its replies are in. */
export interface QueueNote {
  /** With no password. */
  url: string;
  folder: string;
  /** The longest that one of its calls can take. */
  callMs: number;
}

/** Calls of the folder's last run may still be in flight. Starting now would pay for them twice. */
export async function awaitEarlierCalls(
  redis: Redis,
  { folder, callMs }: Omit<QueueNote, "url">,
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

/** Takes in the replies that an earlier run's workers left in a Redis that this run does not use. */
export async function collectLeftovers<Unit, Config, Result>(
  { folder, settings, stopper, notice }: Run<Unit, Config, Result>,
  note: QueueNote,
): Promise<void> {
  try {
    await requireRedis(note.url);
  } catch (error) {
    const cause = `The last run's workers may have left paid replies in Redis. ${messageOf(error)}`;
    // They are within reach, so paying again takes the user's word.
    if (cause.includes("RECAPKIT_QUEUE_PASSWORD") && !settings.overwrite)
      throw new RecapkitError("queue_unreachable", `${cause} Or add --overwrite to pay for them again.`);
    notice(`Redis at ${note.url} cannot be reached, so the calls that were in flight there are made again.`);
    return;
  }
  const redis = connectRedis(note.url);
  const { stop } = stopper.signals;
  const inbox = new Inbox(redis, KEYS.inbox(note.folder), {
    run: "",
    store: folder.store,
    serve: async () => {},
    onError: (error) => stopper.stop(error),
  });
  try {
    await untilAborted(awaitEarlierCalls(redis, note, notice, stop), stop);
    await untilAborted(inbox.drain(), stop);
    stop.throwIfAborted();
  } finally {
    inbox.close();
    redis.disconnect();
  }
}
