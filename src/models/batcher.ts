import { LRUCache } from "lru-cache";
import { untilAborted } from "../support/abort.js";

/** `size` is the most items in one call, and `calls` is the most calls in flight. */
export interface Batching {
  size: number;
  calls: number;
}

interface BatcherSettings<Item, Result> {
  /** Answers every item, in order, or throws. */
  answer(items: Item[]): Promise<Result[]>;
  batching: Batching;
  /** Items with one key share an answer. */
  keyOf(item: Item): string;
  cacheBytes: number;
  bytesOf(result: Result, key: string): number;
}

interface Request<Item, Result> {
  item: Item;
  key: string;
  /** How many callers still want the answer. */
  waiters: number;
  result: Promise<Result>;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Asks a model about each distinct item once. Items that arrive while it is busy are batched into its next call. */
export class Batcher<Item, Result extends object> {
  /** How many items the model has answered. */
  answered = 0;
  private readonly cache: LRUCache<string, Result>;
  private readonly pending = new Map<string, Request<Item, Result>>();
  private readonly queue: Request<Item, Result>[] = [];
  private callsInFlight = 0;

  constructor(private readonly settings: BatcherSettings<Item, Result>) {
    this.cache = new LRUCache({ maxSize: settings.cacheBytes, sizeCalculation: settings.bytesOf });
  }

  /** After an abort, the items that no other caller wants are not sent. */
  async get(items: readonly Item[], signal?: AbortSignal): Promise<Result[]> {
    signal?.throwIfAborted();
    const requests: Request<Item, Result>[] = [];
    const found = items.map((item) => {
      const key = this.settings.keyOf(item);
      const cached = this.cache.get(key);
      if (cached) return cached;
      const request = this.pending.get(key) ?? this.enqueue(item, key);
      request.waiters++;
      requests.push(request);
      return request.result;
    });
    if (requests.length === 0) return found as Result[];
    queueMicrotask(() => this.send());
    try {
      return await untilAborted(Promise.all(found), signal);
    } finally {
      for (const request of requests) request.waiters--;
    }
  }

  private enqueue(item: Item, key: string): Request<Item, Result> {
    const request = { item, key, waiters: 0 } as Request<Item, Result>;
    request.result = new Promise((resolve, reject) => {
      request.resolve = resolve;
      request.reject = reject;
    });
    this.pending.set(key, request);
    this.queue.push(request);
    return request;
  }

  private send(): void {
    while (this.queue.length > 0 && this.callsInFlight < this.settings.batching.calls) {
      const batch = this.takeBatch();
      if (batch.length > 0) void this.call(batch);
    }
  }

  private takeBatch(): Request<Item, Result>[] {
    const batch: Request<Item, Result>[] = [];
    let taken = 0;
    while (taken < this.queue.length && batch.length < this.settings.batching.size) {
      const request = this.queue[taken++];
      if (request.waiters > 0) batch.push(request);
      else this.pending.delete(request.key);
    }
    this.queue.splice(0, taken);
    return batch;
  }

  private async call(batch: Request<Item, Result>[]): Promise<void> {
    this.callsInFlight++;
    let settled = batch;
    try {
      const results = await this.settings.answer(batch.map(({ item }) => item));
      this.answered += batch.length;
      for (const [index, { key, resolve }] of batch.entries()) {
        this.cache.set(key, results[index]);
        resolve(results[index]);
      }
    } catch (error) {
      // The queued items fail too, since they would meet the same error, one slow batch after another.
      settled = batch.concat(this.queue.splice(0));
      for (const { reject } of settled) reject(error);
    } finally {
      for (const { key } of settled) this.pending.delete(key);
      this.callsInFlight--;
      this.send();
    }
  }
}
