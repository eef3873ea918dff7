import { LRUCache } from "lru-cache";
import { untilAborted } from "../support/abort.js";
import { CallError, isRetryable } from "./chat.js";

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

/** Whether a model refused the input itself. Other inputs may then succeed, and this one never will. */
export function isRefusedInput(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof CallError && !isRetryable(error.cause.kind);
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
      if (!this.dropIfUnwanted(request)) batch.push(request);
    }
    this.queue.splice(0, taken);
    return batch;
  }

  private dropIfUnwanted({ key, waiters }: Request<Item, Result>): boolean {
    return waiters === 0 && this.pending.delete(key);
  }

  private async call(batch: Request<Item, Result>[]): Promise<void> {
    this.callsInFlight++;
    await this.settle(batch);
    this.callsInFlight--;
    this.send();
  }

  private async settle(batch: Request<Item, Result>[]): Promise<void> {
    try {
      const results = await this.settings.answer(batch.map(({ item }) => item));
      this.answered += batch.length;
      for (const [index, { key, resolve }] of batch.entries()) {
        this.cache.set(key, results[index]);
        this.pending.delete(key);
        resolve(results[index]);
      }
    } catch (error) {
      // After any other error the queued items fail too, since they would meet it, one slow batch after another.
      if (!isRefusedInput(error)) return this.fail(batch.concat(this.queue.splice(0)), error);
      if (batch.length === 1) return this.fail(batch, error);
      // One caller's text must not fail the others that share its batch.
      const middle = Math.ceil(batch.length / 2);
      for (const half of [batch.slice(0, middle), batch.slice(middle)]) {
        const wanted = half.filter((request) => !this.dropIfUnwanted(request));
        if (wanted.length > 0) await this.settle(wanted);
      }
    }
  }

  private fail(requests: Request<Item, Result>[], error: unknown): void {
    for (const { key, reject } of requests) {
      this.pending.delete(key);
      reject(error);
    }
  }
}
