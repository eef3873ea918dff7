import { type Box, SIDE, WHOLE } from "./grid.js";

/** A pixel is active if in any frame it differs from the bars' brightness by more than this. */
const NOISE = 8;
/** A line with under this share of the best line's active pixels is part of a bar, perhaps with a logo on it. */
const MIN_ACTIVE_SHARE = 0.4;
/** A smaller active area is a bright object in a dark scene, not a letterboxed picture. */
const MIN_SIDE = SIDE / 5;

/** Finds the picture area inside letterbox or pillarbox bars. With no bars, it is the whole frame. */
export function findPictureArea(frames: readonly Uint8Array[]): Box {
  const shade = frames.length > 0 ? barBrightness(frames[frames.length >> 1]) : undefined;
  if (shade === undefined) return WHOLE;
  const contrast = new Uint8Array(SIDE * SIDE);
  for (const frame of frames)
    for (let at = 0; at < frame.length; at++) contrast[at] = Math.max(contrast[at], Math.abs(frame[at] - shade));
  const [left, right] = activeRange(contrast, 1, SIDE);
  const [top, bottom] = activeRange(contrast, SIDE, 1);
  const isTooSmall = Math.min(right - left, bottom - top) < MIN_SIDE;
  return isTooSmall ? WHOLE : ([left, top, right, bottom].map((side) => side / SIDE) as Box);
}

/** The brightness of the darkest frame edge that is mostly uniform, or undefined if none is. */
function barBrightness(frame: Uint8Array): number | undefined {
  const edges = [
    [0, 1],
    [SIDE * (SIDE - 1), 1],
    [0, SIDE],
    [SIDE - 1, SIDE],
  ].map(([start, step]) => Uint8Array.from({ length: SIDE }, (_, pixel) => frame[start + pixel * step]).sort());
  const plain = edges.filter((edge) => edge[(3 * SIDE) / 4] - edge[SIDE / 8] <= 2);
  return plain.length > 0 ? Math.min(...plain.map((edge) => edge[SIDE / 2])) : undefined;
}

/** The longest run of active rows or columns, with sub-pixel ends. */
function activeRange(contrast: Uint8Array, lineStep: number, pixelStep: number): [number, number] {
  const active = new Array<number>(SIDE).fill(0);
  const contrastSum = new Array<number>(SIDE).fill(0);
  for (let line = 0; line < SIDE; line++) {
    for (let pixel = 0; pixel < SIDE; pixel++) {
      const value = contrast[line * lineStep + pixel * pixelStep];
      contrastSum[line] += value;
      if (value > NOISE) active[line]++;
    }
  }
  const enough = MIN_ACTIVE_SHARE * Math.max(...active);
  let [first, last] = [0, 0];
  for (let line = 0, from = 0; line < SIDE; line++) {
    if (active[line] <= enough) from = line + 1;
    else if (line - from > last - first) [first, last] = [from, line];
  }
  if (first === last) return [0, 0];
  const barShare = (edge: number, inside: number): number => 1 - Math.min(1, contrastSum[edge] / contrastSum[inside]);
  return [
    first === 0 ? 0 : first + barShare(first, first + 1),
    last === SIDE - 1 ? SIDE : last + 1 - barShare(last, last - 1),
  ];
}
