import { setMaxListeners } from "node:events";
import { LRUCache } from "lru-cache";
import { defaultBaseUrl, resolveBaseUrl } from "../../models/base-url.js";
import type { Chat } from "../../models/chat.js";
import { chatPool } from "../../models/chat-pool.js";
import { pricing } from "../../models/prices.js";
import { describeWeightsChange, normalizeAddress } from "../../models/server.js";
import { throttledNotices } from "../../support/notices.js";
import type { CallBudget } from "../cost/budget.js";
import type { StageUsage } from "../cost/usage.js";
import type { RequestSettings } from "../model-options.js";
import { prepareState } from "../state/open-state.js";
import { type CachedReply, type ReplyCache, StateStore } from "../state/store.js";
import type { AskModel } from "./model-query.js";
import { createOnlineServices } from "./online-calls.js";
import { QueryRunner } from "./query-runner.js";
import { RequestSender } from "./request-sender.js";

/** A store for replies, and the budget that counts each call before it is sent. */
export interface ReplyStorage {
  store: StateStore;
  budget: CallBudget;
}

interface Options {
  /** A folder in which to cache replies. Without one, the most recent are cached in memory. */
  cache?: string;
  /** Used instead of `cache`. The caller closes it. */
  storage?: ReplyStorage;
  onUsage?: (usage: StageUsage) => void;
  onNotice?: (message: string) => void;
}

const MEMORY_CACHE_CHARS = 2 ** 25;

/** Queries models outside a job, for a server or a one-off command. An error fails only the query that met it. */
export class StandaloneModels {
  readonly cache: ReplyCache;
  private readonly stop = new AbortController();
  private readonly ownStore: StateStore | undefined;
  private readonly warnOnce: (topic: string, message: string) => void;

  constructor(private readonly options: Options) {
    setMaxListeners(100_000, this.stop.signal);
    this.warnOnce = throttledNotices(options.onNotice, Number.POSITIVE_INFINITY);
    this.ownStore = options.storage || options.cache === undefined ? undefined : openSharedStore(options.cache);
    const backend = options.storage?.store ?? this.ownStore ?? createMemoryCache();
    this.cache = {
      getReply: (key) => backend.getReply(key),
      record: async (usage, reply, ids) => {
        await backend.record(usage, reply, ids);
        if (usage) options.onUsage?.(usage);
      },
    };
  }

  /** `baseUrl` may be a comma-separated list of servers of the same model. */
  async open(settings: RequestSettings): Promise<AskModel> {
    const { openAiChat } = await import("../../models/openai-chat.js");
    const urls = (settings.baseUrl ?? defaultBaseUrl()).split(",").map((url) => url.trim());
    const chats = urls.map((baseUrl) => openAiChat({ ...settings, baseUrl, timeoutMs: settings.timeout * 1000 }));
    const addresses = urls.map((baseUrl) => normalizeAddress(resolveBaseUrl({ baseUrl })));
    const byAddress = new Map(addresses.map((address, index) => [address, chats[index]]));
    const { signal } = this.stop;
    const { onNotice } = this.options;
    const services = createOnlineServices({
      sender: new RequestSender(chatPool(chats), settings, { stop: signal, abandon: signal }, onNotice),
      cache: keyedByServer(byAddress, this.cache),
      budget: this.options.storage?.budget,
      price: pricing(settings.price, urls[0]),
      warn: this.warnOnce,
    });
    const queries = new QueryRunner(settings, services);
    return (query) => queries.ask(query);
  }

  close(reason?: unknown): void {
    if (this.stop.signal.aborted) return;
    this.stop.abort(reason);
    this.ownStore?.close();
  }
}

/** Opens a folder's store without taking its lock, so that several processes can share it. */
export function openSharedStore(folder: string): StateStore {
  prepareState(folder);
  const store = new StateStore(folder);
  store.prepare();
  return store;
}

/** Keys replies by server address too, and ignores one whose server now has other weights: a cache outlives servers. */
function keyedByServer(chats: Map<string, Chat>, cache: ReplyCache): ReplyCache {
  const isStillValid = async ({ server }: CachedReply): Promise<boolean> => {
    if (!server) return true;
    const now = await chats.get(server.address)?.server?.(server.model);
    return now !== undefined && !describeWeightsChange(server, now);
  };
  return {
    async getReply(key) {
      // Jobs, and the first release, store replies under the key alone.
      for (const name of [...[...chats.keys()].map((address) => `${key} ${address}`), key]) {
        const found = await cache.getReply(name);
        if (found && (await isStillValid(found))) return found;
      }
      return undefined;
    },
    record: (usage, reply, ids) =>
      cache.record(usage, reply?.server ? { ...reply, key: `${reply.key} ${reply.server.address}` } : reply, ids),
  };
}

function createMemoryCache(): ReplyCache {
  const replies = new LRUCache<string, CachedReply>({
    maxSize: MEMORY_CACHE_CHARS,
    sizeCalculation: ({ text }) => text.length + 200,
  });
  return {
    getReply: async (key) => replies.get(key),
    record: async (_, reply) => {
      if (reply) replies.set(reply.key, reply);
    },
  };
}
