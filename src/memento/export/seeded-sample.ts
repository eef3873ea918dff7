import { createReadStream } from "node:fs";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { hashOf } from "../../support/hash.js";
import { linesOf } from "../../support/lines.js";

/**
 * A seeded subset that keeps only a number a row in memory. Rows are ranked by a hash of the seed and their
 * content, so the subset does not depend on their order, and a smaller one lies within a larger.
 */
export class SampleSpool<Item extends { fingerprint: string }> {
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

  /** Every item in its first order, or undefined in place of one that is not among the `size` chosen. */
  async *draw(size: number, signal?: AbortSignal): AsyncGenerator<Item | undefined> {
    this.close();
    const chosen = new Set([...this.ranks.keys()].sort((a, b) => this.ranks[a] - this.ranks[b]).slice(0, size));
    let index = 0;
    for await (const line of linesOf(createReadStream(this.path))) {
      signal?.throwIfAborted();
      yield chosen.has(index++) ? JSON.parse(line) : undefined;
    }
  }

  close(): void {
    this.writer.close();
  }
}
