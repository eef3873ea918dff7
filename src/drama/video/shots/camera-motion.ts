import type { Area, Frame } from "./frame.js";

export type Shift = readonly [x: number, y: number];

/** The largest camera motion between two frames that is searched for, as a share of the frame. */
const MAX_SHIFT = 0.3;
const COARSE_STEP = 3;
/** Only every fourth pixel of every fourth row is compared. */
const STRIDE = 4;

/** Estimates the global translation between two frames, by a coarse search and then a fine one. */
export function cameraShift(before: Frame, after: Frame, area: Area): Shift {
  let best: Shift = [0, 0];
  let least = errorAt(before, after, area, 0, 0, 255);
  const search = ([nearX, nearY]: Shift, stepsX: number, stepsY: number, step: number): void => {
    for (let y = nearY - stepsY * step; y <= nearY + stepsY * step; y += step)
      for (let x = nearX - stepsX * step; x <= nearX + stepsX * step; x += step) {
        const error = errorAt(before, after, area, x, y, least);
        if (error < least) [least, best] = [error, [x, y]];
      }
  };
  const stepsOver = (side: number): number => Math.floor((side * MAX_SHIFT) / COARSE_STEP);
  search(best, stepsOver(area.right - area.left), stepsOver(area.bottom - area.top), COARSE_STEP);
  search(best, 1, 1, 1);
  return best;
}

/** The mean absolute luma difference at a shift. It stops early once the mean must exceed `limit`. */
function errorAt(before: Frame, { luma, width }: Frame, area: Area, dx: number, dy: number, limit: number): number {
  const old = before.luma;
  const left = area.left + Math.max(0, -dx);
  const right = area.right - Math.max(0, dx);
  const top = area.top + Math.max(0, -dy);
  const bottom = area.bottom - Math.max(0, dy);
  const offset = dy * width + dx;
  const count = Math.ceil((right - left) / STRIDE) * Math.ceil((bottom - top) / STRIDE);
  let total = 0;
  for (let y = top; y < bottom && total <= limit * count; y += STRIDE)
    for (let at = y * width + left, end = y * width + right; at < end; at += STRIDE)
      total += Math.abs(luma[at] - old[at + offset]);
  return total / count;
}
