import type { Area, Frame } from "./frame.js";

export const BLOCK = 8;
const BLOCK_PIXELS = BLOCK * BLOCK;
/** The luma variance that film grain and compression leave in a flat block. */
export const NOISE = 0.5;
/** The search moves at most this many pixels in each direction. */
const MAX_STEPS = 5;
/** A match with a cost this low ends the search. */
const GOOD_COST = 0.04;

/** A square of `BLOCK` × `BLOCK` pixels: its first pixel's offset, the means of its planes, and its luma variance. */
export interface Block {
  at: number;
  luma: number;
  cb: number;
  cr: number;
  variance: number;
}

export function measureBlock({ luma, cb, cr, width }: Frame, at: number): Block {
  let sum = 0;
  let squares = 0;
  let cbSum = 0;
  let crSum = 0;
  for (let row = at; row < at + BLOCK * width; row += width)
    for (let pixel = row; pixel < row + BLOCK; pixel += 4) {
      const a = luma[pixel];
      const b = luma[pixel + 1];
      const c = luma[pixel + 2];
      const d = luma[pixel + 3];
      sum += a + b + c + d;
      squares += a * a + b * b + c * c + d * d;
      cbSum += 4 * cb[pixel + 2];
      crSum += 4 * cr[pixel + 2];
    }
  const mean = sum / BLOCK_PIXELS;
  const variance = squares / BLOCK_PIXELS - mean * mean;
  return { at, luma: mean, cb: cbSum / BLOCK_PIXELS, cr: crSum / BLOCK_PIXELS, variance };
}

export interface BlockMatch {
  x: number;
  y: number;
  cost: number;
}

const STEPS = [
  [-1, 0],
  [1, 0],
  [0, -1],
  [0, 1],
];

/** Block matching: descends from a starting point in `before` to where a block of `after` matches best. */
export function matchBlock(
  before: Frame,
  after: Frame,
  block: Block,
  area: Area,
  fromX: number,
  fromY: number,
): BlockMatch {
  const lastX = area.right - BLOCK;
  const lastY = area.bottom - BLOCK;
  const best = {
    x: Math.min(lastX, Math.max(area.left, fromX)),
    y: Math.min(lastY, Math.max(area.top, fromY)),
    cost: 0,
  };
  best.cost = matchCost(before, after, block, best.y * after.width + best.x);
  let cameFrom = -1;
  // The four directions are tried in turn, until none has lowered the cost since the last move.
  let untried = STEPS.length;
  for (let turn = 0; untried > 0 && turn < MAX_STEPS * STEPS.length; turn++) {
    const direction = turn % STEPS.length;
    if (direction === 0 && best.cost <= GOOD_COST) break;
    untried--;
    const x = best.x + STEPS[direction][0];
    const y = best.y + STEPS[direction][1];
    const at = y * after.width + x;
    if (at === cameFrom || x < area.left || y < area.top || x > lastX || y > lastY) continue;
    const cost = matchCost(before, after, block, at);
    if (cost >= best.cost) continue;
    cameFrom = best.y * after.width + best.x;
    untried = STEPS.length;
    best.x = x;
    best.y = y;
    best.cost = cost;
  }
  return best;
}

/** One minus the normalised cross-correlation of a block with the pixels at offset `from` in the earlier frame. */
function matchCost({ luma: old }: Frame, { luma, width }: Frame, block: Block, from: number): number {
  const offset = block.at - from;
  let sum = 0;
  let squares = 0;
  let products = 0;
  // This is the hottest loop, and unrolling it by four makes it much quicker.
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
