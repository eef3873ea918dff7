import { CELLS, GRID } from "./grid.js";

/** 32-bit words for one grid: a bit for each cell and its right neighbour, then for each and the one below. */
export const WORDS = 4;

/** For each grid, a bit for each pair of neighbours whose difference passes the test. A logo changes only a few. */
export function slopeBits(cells: Uint8Array, test: (difference: number) => boolean): Int32Array {
  const bits = new Int32Array((cells.length / CELLS) * WORDS);
  for (let at = 0; at < cells.length; at++) {
    const cell = at % CELLS;
    const word = ((at - cell) / CELLS) * WORDS + (cell >> 5);
    if (cell % GRID < GRID - 1 && test(cells[at + 1] - cells[at])) bits[word] |= 1 << cell;
    if (cell < CELLS - GRID && test(cells[at + GRID] - cells[at])) bits[word + 2] |= 1 << cell;
  }
  return bits;
}

export function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
