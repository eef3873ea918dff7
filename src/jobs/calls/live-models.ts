import { setMaxListeners } from "node:events";
import { LRUCache } from "lru-cache";
import { baseUrlOf, defaultBaseUrl } from "../../models/base-url.js";
import type { Chat } from "../../models/chat.js";
import { chatPool } from "../../models/chat-pool.js";
import { pricing } from "../../models/prices.js";
import { addressOf, weightsDiffer } from "../../models/server.js";
import { throttledNotices } from "../../support/notices.js";
import type { CallBudget } from "../cost/budget.js";
import type { StageUsage } from "../cost/usage.js";
import type { RequestSettings } from "../model-options.js";
import { prepareState } from "../state/open-state.js";
import { type KeptReply, type ReplyCache, Store } from "../state/store.js";
import { onlineServices } from "./online-calls.js";
import { Asker } from "./query-runner.js";
import type { Ask } from "./question.js";
import { Sender } from "./request-sender.js";

/** Where replies are kept, and what counts each call before it is sent. */
export interface Kept {
  store: Store;
  budget: CallBudget;
}

interface Options {
  /** A folder that keeps replies. Without one, the latest are kept in memory. */
  cache?: string;
  /** In place of `cache`. The caller closes it. */
  kept?: Kept;
  onUsage?: (usage: StageUsage) => void;
  onNotice?: (message: string) => void;
}

const REMEMBERED_CHARS = 2 ** 25;

/** Models for a server or a single command. A fault fails the question at hand, where in a job it would stop the run. */
export class LiveModels {
  readonly cache: ReplyCache;
  private readonly stop = new AbortController();
  private readonly ownStore: Store | undefined;
  private readonly noticeOnce: (topic: string, message: string) => void;

  constructor(private readonly options: Options) {
    setMaxListeners(100_000, this.stop.signal);
    this.noticeOnce = throttledNotices(options.onNotice, Number.POSITIVE_INFINITY);
    this.ownStore = options.kept || options.cache === undefined ? undefined : openStore(options.cache);
    const kept = options.kept?.store ?? this.ownStore ?? memoryCache();
    this.cache = {
      reply: (key) => kept.reply(key),
      record: async (usage, reply, names) => {
        await kept.record(usage, reply, names);
        if (usage) options.onUsage?.(usage);
      },
    };
  }

  /** `baseUrl` may list several servers of one model, with commas. */
  async open(settings: RequestSettings): Promise<Ask> {
    const { openAiChat } = await import("../../models/openai-chat.js");
    const urls = (settings.baseUrl ?? defaultBaseUrl()).split(",").map((url) => url.trim());
    const chats = urls.map((baseUrl) => openAiChat({ ...settings, baseUrl, timeoutMs: settings.timeout * 1000 }));
    const byAddress = new Map(urls.map((baseUrl, at) => [addressOf(baseUrlOf({ baseUrl })), chats[at]]));
    const { signal } = this.stop;
    const asker = new Asker(
      settings,
      onlineServices({
        sender: new Sender(chatPool(chats), settings, { stop: signal, abandon: signal }, this.options.onNotice),
        cache: repliesOf(byAddress, this.cache),
        budget: this.options.kept?.budget,
        price: pricing(settings.price, urls[0]),
        notice: this.noticeOnce,
      }),
    );
    return (question) => asker.ask(question);
  }

  close(reason?: unknown): void {
    if (this.stop.signal.aborted) return;
    this.stop.abort(reason);
    this.ownStore?.close();
  }
}

/** With no lock, since several processes may share it. */
export function openStore(folder: string): Store {
  prepareState(folder);
  const store = new Store(folder);
  store.prepare();
  return store;
}

/** A cache outlasts servers, so a reply is kept under its address, and serves only while that has the same weights. */
function repliesOf(chats: Map<string, Chat>, cache: ReplyCache): ReplyCache {
  const stands = async ({ server }: KeptReply): Promise<boolean> => {
    if (!server) return true;
    const now = await chats.get(server.address)?.server?.(server.model);
    return now !== undefined && !weightsDiffer(server, now);
  };
  return {
    async reply(key) {
      // A job, or the first release, stored its replies under the bare key.
      for (const name of [...[...chats.keys()].map((address) => `${key} ${address}`), key]) {
        const found = await cache.reply(name);
        if (found && (await stands(found))) return found;
      }
      return undefined;
    },
    record: (usage, reply, names) =>
      cache.record(usage, reply?.server ? { ...reply, key: `${reply.key} ${reply.server.address}` } : reply, names),
  };
}

function memoryCache(): ReplyCache {
  const replies = new LRUCache<string, KeptReply>({
    maxSize: REMEMBERED_CHARS,
    sizeCalculation: ({ text }) => text.length + 200,
  });
  return {
    reply: async (key) => replies.get(key),
    record: async (_, reply) => {
      if (reply) replies.set(reply.key, reply);
    },
  };
}
