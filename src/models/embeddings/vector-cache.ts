import { LRUCache } from "lru-cache";
import { messageOf, RecapkitError } from "../../support/errors.js";
import type { Vector } from "./cosines.js";

export type Embed = (texts: string[]) => Promise<ArrayLike<number>[]>;

const CACHE_BYTES = 2 ** 28;

interface Request {
  text: string;
  resolve(vector: Vector): void;
  reject(error: unknown): void;
}

/** Embeds each distinct text once. Texts that arrive while the embedder is busy are batched into its next call. */
export class VectorCache {
  /** How many texts have gone to the embedder. */
  embedded = 0;
  private readonly cache = new LRUCache<string, Vector>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (vector, text) => vector.byteLength + 2 * text.length + 200,
  });
  private readonly pending = new Map<string, Promise<Vector>>();
  private readonly queue: Request[] = [];
  private callsInFlight = 0;
  private width: number | undefined;

  constructor(
    private readonly embed: Embed,
    /** `size` is the most texts in one call, and `calls` is the most calls in flight. */
    private readonly batching: { size: number; calls: number },
  ) {}

  async get(texts: readonly string[]): Promise<Vector[]> {
    const found = texts.map((text) => this.cache.get(text) ?? this.request(text));
    if (found.every((vector) => vector instanceof Float32Array)) return found;
    queueMicrotask(() => this.send());
    return Promise.all(found);
  }

  private request(text: string): Promise<Vector> {
    const vector =
      this.pending.get(text) ?? new Promise<Vector>((resolve, reject) => this.queue.push({ text, resolve, reject }));
    this.pending.set(text, vector);
    return vector;
  }

  private send(): void {
    while (this.queue.length > 0 && this.callsInFlight < this.batching.calls)
      void this.call(this.queue.splice(0, this.batching.size));
  }

  private async call(batch: Request[]): Promise<void> {
    this.callsInFlight++;
    try {
      const vectors = await this.embed(batch.map(({ text }) => text));
      if (vectors?.length !== batch.length)
        throw new Error(`it gave ${vectors?.length} vectors for ${batch.length} texts`);
      const scaled = vectors.map(toUnitVector);
      const width = this.width ?? scaled[0].length;
      if (scaled.some(({ length }) => length !== width)) throw new Error("its vectors differ in length");
      this.width = width;
      this.embedded += batch.length;
      for (const [index, { text, resolve }] of batch.entries()) {
        this.cache.set(text, scaled[index]);
        resolve(scaled[index]);
      }
    } catch (cause) {
      const error =
        cause instanceof RecapkitError
          ? cause
          : new RecapkitError("embedder_failed", `The embedder failed: ${messageOf(cause)}`, { cause });
      // The queued texts fail too, since they would meet the same error, one slow batch after another.
      batch.push(...this.queue.splice(0));
      for (const { reject } of batch) reject(error);
    } finally {
      for (const { text } of batch) this.pending.delete(text);
      this.callsInFlight--;
      this.send();
    }
  }
}

function toUnitVector(values: ArrayLike<number> | undefined): Vector {
  if (!values?.length) throw new Error("a text got no vector");
  let squares = 0;
  for (let at = 0; at < values.length; at++) squares += typeof values[at] === "number" ? values[at] ** 2 : Number.NaN;
  if (!Number.isFinite(squares)) throw new Error("a vector holds something other than finite numbers");
  const vector = new Float32Array(values);
  const length = Math.max(Math.sqrt(squares), 1e-10);
  for (let at = 0; at < vector.length; at++) vector[at] /= length;
  return vector;
}
