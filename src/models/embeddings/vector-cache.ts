import { setImmediate } from "node:timers/promises";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { Batcher, type Batching } from "../batcher.js";
import type { Vector } from "./cosines.js";

export type Embed = (texts: string[]) => Promise<ArrayLike<number>[]>;

const CACHE_BYTES = 2 ** 28;

/** Embeds each distinct text once, in batches, and keeps its unit vector. */
export class VectorCache {
  private readonly batcher: Batcher<string, Vector>;
  private lastTurn = Promise.resolve();
  private width: number | undefined;

  constructor(
    private readonly embed: Embed,
    batching: Batching,
  ) {
    this.batcher = new Batcher({
      answer: (texts) => this.unitVectors(texts),
      batching,
      keyOf: (text) => text,
      cacheBytes: CACHE_BYTES,
      bytesOf: (vector, text) => vector.byteLength + 2 * text.length + 200,
    });
  }

  /** How many texts have gone to the embedder. */
  get embedded(): number {
    return this.batcher.answered;
  }

  get(texts: readonly string[], signal?: AbortSignal): Promise<Vector[]> {
    return this.batcher.get(texts, signal);
  }

  private async unitVectors(texts: string[]): Promise<Vector[]> {
    try {
      const vectors = await this.embed(texts);
      if (vectors?.length !== texts.length)
        throw new Error(`it gave ${vectors?.length} vectors for ${texts.length} texts`);
      const scaled = vectors.map(toUnitVector);
      const width = this.width ?? scaled[0].length;
      if (scaled.some(({ length }) => length !== width)) throw new Error("its vectors differ in length");
      this.width = width;
      // Callers work hard on their vectors. With one batch to a turn of the event loop, the classifier is kept fed meanwhile.
      this.lastTurn = this.lastTurn.then(() => setImmediate());
      await this.lastTurn;
      return scaled;
    } catch (cause) {
      if (cause instanceof RecapkitError) throw cause;
      throw new RecapkitError("embedder_failed", `The embedder failed: ${messageOf(cause)}`, { cause });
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
