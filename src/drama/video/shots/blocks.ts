import type { Area, Picture } from "./picture.js";

export const BLOCK = 8;
const BLOCK_PIXELS = BLOCK * BLOCK;
/** The variance of luma that grain and compression leave. */
export const NOISE = 0.5;
/** The most pixels, each way, that a block is followed from where the search starts. */
const LONGEST_WALK = 5;
/** A block that fits this well needs no further search. */
const GOOD_FIT = 0.04;

/** The means of a block's planes, and the variance of its luma. Chroma is sampled. */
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
    for (let pixel = row; pixel < row + BLOCK; pixel += 4) {
      const a = luma[pixel];
      const b = luma[pixel + 1];
      const c = luma[pixel + 2];
      const d = luma[pixel + 3];
      sum += a + b + c + d;
      squares += a * a + b * b + c * c + d * d;
      blues += 4 * blue[pixel + 2];
      reds += 4 * red[pixel + 2];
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
  let cameFrom = -1;
  // Every way is tried in turn, until none has helped since the last move.
  let untried = STEPS.length;
  for (let turn = 0; untried > 0 && turn < LONGEST_WALK * STEPS.length; turn++) {
    const way = turn % STEPS.length;
    if (way === 0 && fit.misfit <= GOOD_FIT) break;
    untried--;
    const x = fit.x + STEPS[way][0];
    const y = fit.y + STEPS[way][1];
    const at = y * after.width + x;
    if (at === cameFrom || x < area.left || y < area.top || x > lastX || y > lastY) continue;
    const misfit = misfitOf(before, after, block, at);
    if (misfit >= fit.misfit) continue;
    cameFrom = fit.y * after.width + fit.x;
    untried = STEPS.length;
    fit.x = x;
    fit.y = y;
    fit.misfit = misfit;
  }
  return fit;
}

/** One minus the correlation of a block with the place `from` in the picture before. */
function misfitOf({ luma: old }: Picture, { luma, width }: Picture, block: Block, from: number): number {
  const offset = block.at - from;
  let sum = 0;
  let squares = 0;
  let products = 0;
  // The hottest loop. Four pixels a turn is much quicker than one.
  for (let row = from; row < from + BLOCK * width; row += width)
    for (let at = row; at < row + BLOCK; at += 4) {
      const a = old[at];
      const b = old[at + 1];
      const c = old[at + 2];
      const d = old[at + 3];
      const to = at + offset;
      sum += a + b + c + d;
      squares += a * a + b * b + c * c + d * d;
      products += a * luma[to] + b * luma[to + 1] + c * luma[to + 2] + d * luma[to + 3];
    }
  const mean = sum / BLOCK_PIXELS;
  const variance = squares / BLOCK_PIXELS - mean * mean;
  const covariance = products / BLOCK_PIXELS - mean * block.luma;
  return 1 - (covariance + NOISE) / Math.sqrt((variance + NOISE) * (block.variance + NOISE));
}
