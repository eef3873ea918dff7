import { CELLS, GRID } from "./grid.js";

/** A grid is a frame as 8 × 8 brightness cells. Its hash has two 32-bit words for horizontal pairs, then two for vertical. */
export const WORDS = 4;
/** A gradient of at least this many grey levels is strong. A weaker one may be encoder noise. */
export const STRONG_GRADIENT = 4;
/** A grid with fewer strong gradients, such as a black frame's, is too flat to match by itself. */
export const MIN_STRONG_GRADIENTS = 12;

/**
 * Computes a difference hash of each grid: one bit for each pair of adjacent cells, set if brightness rises by more
 * than `threshold` (or falls, with a `sign` of -1). A logo changes only a few bits.
 */
export function gradientBits(cells: Uint8Array, threshold: number, sign = 1): Int32Array {
  const bits = new Int32Array((cells.length / CELLS) * WORDS);
  // Each bit is taken from a sign bit, since a branch here would often be mispredicted.
  for (let half = 0; half < cells.length; half += 32) {
    const isLower = half % CELLS > 0;
    let [across, down] = [0, 0];
    for (let cell = 0, at = half; cell < 32; cell++, at++) {
      if (cell % GRID < GRID - 1) across |= ((threshold - sign * (cells[at + 1] - cells[at])) >>> 31) << cell;
      if (!isLower || cell < 32 - GRID) down |= ((threshold - sign * (cells[at + GRID] - cells[at])) >>> 31) << cell;
    }
    const word = Math.floor(half / CELLS) * WORDS + Number(isLower);
    bits[word] = across;
    bits[word + 2] = down;
  }
  return bits;
}

export function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
