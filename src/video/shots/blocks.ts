import type { Area, Picture } from "./picture.js";

export const BLOCK = 8;
const BLOCK_PIXELS = BLOCK * BLOCK;
/** The variance of luma that grain and compression leave. */
export const NOISE = 0.5;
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

export interface Fit {
  x: number;
  y: number;
  misfit: number;
}

const STEPS = [
  [-1, 0],
  [1, 0],
  [0, -1],
  [0, 1],
];

/** Walks from a place in the picture before to where the block fits best. */
export function bestFit(before: Picture, after: Picture, block: Block, area: Area, fromX: number, fromY: number): Fit {
  const lastX = area.right - BLOCK;
  const lastY = area.bottom - BLOCK;
  const fit = {
    x: Math.min(lastX, Math.max(area.left, fromX)),
    y: Math.min(lastY, Math.max(area.top, fromY)),
    misfit: 0,
  };
  fit.misfit = misfitOf(before, after, block, fit.y * after.width + fit.x);
  for (let round = 0; round < LONGEST_WALK && fit.misfit > GOOD_FIT; round++) {
    const atStart = fit.misfit;
    for (const step of STEPS) {
      const x = fit.x + step[0];
      const y = fit.y + step[1];
      if (x < area.left || y < area.top || x > lastX || y > lastY) continue;
      const misfit = misfitOf(before, after, block, y * after.width + x);
      if (misfit >= fit.misfit) continue;
      fit.x = x;
      fit.y = y;
      fit.misfit = misfit;
    }
    if (fit.misfit === atStart) break;
  }
  return fit;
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
