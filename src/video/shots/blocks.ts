import type { Area, Picture } from "./picture.js";

export const BLOCK = 8;
const BLOCK_PIXELS = BLOCK * BLOCK;
/** The variance of luma that grain and compression leave. */
export const NOISE = 1;
/** The most pixels that a block is followed from where the search starts. */
const LONGEST_WALK = 5;
/** A block that fits this well needs no further search. */
const GOOD_FIT = 0.04;

/** The means of a block's planes, and the variance of its luma. */
export interface Block {
  at: number;
  luma: number;
  blue: number;
  red: number;
  variance: number;
}

export function blockOf({ luma, blue, red, width }: Picture, at: number): Block {
  let sum = 0;
  let squares = 0;
  let blues = 0;
  let reds = 0;
  for (let row = at; row < at + BLOCK * width; row += width)
    for (let pixel = row; pixel < row + BLOCK; pixel++) {
      sum += luma[pixel];
      squares += luma[pixel] * luma[pixel];
      blues += blue[pixel];
      reds += red[pixel];
    }
  const mean = sum / BLOCK_PIXELS;
  const variance = squares / BLOCK_PIXELS - mean * mean;
  return { at, luma: mean, blue: blues / BLOCK_PIXELS, red: reds / BLOCK_PIXELS, variance };
}

/** Walks from a place in the picture before to where the block fits best, and gives the misfit there. */
export function bestFit(
  before: Picture,
  after: Picture,
  block: Block,
  area: Area,
  fromX: number,
  fromY: number,
): number {
  const misfitAt = (x: number, y: number): number =>
    x < area.left || y < area.top || x > area.right - BLOCK || y > area.bottom - BLOCK
      ? 2
      : misfitOf(before, after, block, y * after.width + x);
  let x = Math.min(area.right - BLOCK, Math.max(area.left, fromX));
  let y = Math.min(area.bottom - BLOCK, Math.max(area.top, fromY));
  let least = misfitAt(x, y);
  for (let steps = 0; steps < LONGEST_WALK && least > GOOD_FIT; steps++) {
    const atStart = least;
    for (let side = -1; side <= 1; side += 2) {
      const misfit = misfitAt(x + side, y);
      if (misfit >= least) continue;
      least = misfit;
      x += side;
      break;
    }
    for (let side = -1; side <= 1; side += 2) {
      const misfit = misfitAt(x, y + side);
      if (misfit >= least) continue;
      least = misfit;
      y += side;
      break;
    }
    if (least === atStart) break;
  }
  return least;
}

/** One minus the correlation of a block with the place `from` in the picture before. */
function misfitOf({ luma: old }: Picture, { luma, width }: Picture, block: Block, from: number): number {
  const offset = block.at - from;
  let sum = 0;
  let squares = 0;
  let products = 0;
  for (let row = from; row < from + BLOCK * width; row += width)
    for (let pixel = row; pixel < row + BLOCK; pixel++) {
      const value = old[pixel];
      sum += value;
      squares += value * value;
      products += value * luma[pixel + offset];
    }
  const mean = sum / BLOCK_PIXELS;
  const variance = squares / BLOCK_PIXELS - mean * mean;
  const covariance = products / BLOCK_PIXELS - mean * block.luma;
  return 1 - (covariance + NOISE) / Math.sqrt((variance + NOISE) * (block.variance + NOISE));
}
