import { createReadStream } from "node:fs";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { hashOf } from "../../support/hash.js";
import { splitLines } from "../../support/lines.js";

/**
 * Draws a seeded random subset. Rows wait in a temporary file, and only their ranks stay in memory. A rank is a hash of
 * the seed and the row, so the subset does not depend on row order, and a smaller sample is part of a larger one.
 */
export class SeededSample<Item extends { fingerprint: string }> {
  private readonly writer: JsonlWriter;
  private readonly ranks: number[] = [];

  constructor(
    private readonly path: string,
    private readonly seed: number,
  ) {
    this.writer = new JsonlWriter(path);
  }

  add(item: Item): void {
    this.ranks.push(Number.parseInt(hashOf([this.seed, item.fingerprint]).slice(0, 13), 16));
    this.writer.write(item);
  }

  /** Yields every item in its original order, with undefined in place of those that are not among the `size` chosen. */
  async *draw(size: number, signal?: AbortSignal): AsyncGenerator<Item | undefined> {
    this.close();
    const chosen = new Set([...this.ranks.keys()].sort((a, b) => this.ranks[a] - this.ranks[b]).slice(0, size));
    let index = 0;
    for await (const line of splitLines(createReadStream(this.path))) {
      signal?.throwIfAborted();
      yield chosen.has(index++) ? JSON.parse(line) : undefined;
    }
  }

  close(): void {
    this.writer.close();
  }
}
