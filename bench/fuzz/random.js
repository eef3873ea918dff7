import { createHash } from "node:crypto";

/** Mulberry32, seeded from a text. */
export class Random {
  constructor(seed) {
    this.state = createHash("sha256").update(seed).digest().readInt32LE();
  }

  next() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  below(count) {
    return Math.floor(this.next() * count);
  }

  chance(share) {
    return this.next() < share;
  }

  pick(list) {
    return list[this.below(list.length)];
  }

  /** From 1 to `most`, as often in each power of ten. */
  size(most) {
    return Math.floor(Math.max(1, most) ** this.next());
  }
}
