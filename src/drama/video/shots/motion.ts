import type { Area, Picture } from "./picture.js";

export type Shift = readonly [x: number, y: number];

/** The farthest that the camera is followed between two frames, as a share of the picture. */
const REACH = 0.3;
const COARSE_STEP = 3;
/** One pixel in so many is compared, each way. */
const STRIDE = 4;

/** Where in `before` the picture `after` is best found, by a coarse search and then a fine one. */
export function cameraShift(before: Picture, after: Picture, area: Area): Shift {
  let best: Shift = [0, 0];
  let least = errorAt(before, after, area, 0, 0, 255);
  const search = ([nearX, nearY]: Shift, stepsX: number, stepsY: number, step: number): void => {
    for (let y = nearY - stepsY * step; y <= nearY + stepsY * step; y += step)
      for (let x = nearX - stepsX * step; x <= nearX + stepsX * step; x += step) {
        const error = errorAt(before, after, area, x, y, least);
        if (error < least) [least, best] = [error, [x, y]];
      }
  };
  const stepsOver = (side: number): number => Math.floor((side * REACH) / COARSE_STEP);
  search(best, stepsOver(area.right - area.left), stepsOver(area.bottom - area.top), COARSE_STEP);
  search(best, 1, 1, 1);
  return best;
}

/** The mean difference in luma. It gives up once that is sure to pass `limit`. */
function errorAt(before: Picture, { luma, width }: Picture, area: Area, dx: number, dy: number, limit: number): number {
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
