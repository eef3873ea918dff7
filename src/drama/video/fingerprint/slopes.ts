import { CELLS, GRID } from "./grid.js";

/** 32-bit words for one grid: a bit for each cell and its right neighbour, then for each and the one below. */
export const WORDS = 4;
/** A gradient of at least this many grey levels is strong. A weaker one may be encoder noise. */
export const CLEAR_SLOPE = 4;
/** A grid with fewer strong gradients, such as a black frame's, is too flat to match by itself. */
export const FEW_SLOPES = 12;

/**
 * For each grid, a bit for each pair of neighbours that rises by more than `least`, or with a `way` of -1 falls so.
 * A logo changes only a few.
 */
export function slopeBits(cells: Uint8Array, least: number, way = 1): Int32Array {
  const bits = new Int32Array((cells.length / CELLS) * WORDS);
  // The sign of a difference gives each bit, since a branch on it would be a guess.
  for (let half = 0; half < cells.length; half += 32) {
    const isLower = half % CELLS > 0;
    let [across, down] = [0, 0];
    for (let cell = 0, at = half; cell < 32; cell++, at++) {
      if (cell % GRID < GRID - 1) across |= ((least - way * (cells[at + 1] - cells[at])) >>> 31) << cell;
      if (!isLower || cell < 32 - GRID) down |= ((least - way * (cells[at + GRID] - cells[at])) >>> 31) << cell;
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
