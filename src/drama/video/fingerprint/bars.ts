import { type Box, SIDE, WHOLE } from "./grid.js";

/** A pixel is lit if it ever differs from the bars by more than this. */
const NOISE = 8;
/** A line with less than this share of the best line's lit pixels is a bar, with a logo or a title on it. */
const LIT_SHARE = 0.4;
/** A smaller lit area is something bright in a dark scene. */
const SMALLEST_SIDE = SIDE / 5;

/** The picture between plain bars, if these frames have any. */
export function pictureArea(frames: readonly Uint8Array[]): Box {
  const shade = frames.length > 0 ? barShade(frames[frames.length >> 1]) : undefined;
  if (shade === undefined) return WHOLE;
  const contrast = new Uint8Array(SIDE * SIDE);
  for (const frame of frames)
    for (let at = 0; at < frame.length; at++) contrast[at] = Math.max(contrast[at], Math.abs(frame[at] - shade));
  const [left, right] = litRange(contrast, 1, SIDE);
  const [top, bottom] = litRange(contrast, SIDE, 1);
  const isSpeck = Math.min(right - left, bottom - top) < SMALLEST_SIDE;
  return isSpeck ? WHOLE : ([left, top, right, bottom].map((side) => side / SIDE) as Box);
}

/** The brightness of the darkest edge that is of one shade for most of its length. */
function barShade(frame: Uint8Array): number | undefined {
  const edges = [
    [0, 1],
    [SIDE * (SIDE - 1), 1],
    [0, SIDE],
    [SIDE - 1, SIDE],
  ].map(([start, step]) => Uint8Array.from({ length: SIDE }, (_, pixel) => frame[start + pixel * step]).sort());
  const plain = edges.filter((edge) => edge[(3 * SIDE) / 4] - edge[SIDE / 8] <= 2);
  return plain.length > 0 ? Math.min(...plain.map((edge) => edge[SIDE / 2])) : undefined;
}

/** The longest run of lit lines, to a fraction of a line. */
function litRange(contrast: Uint8Array, lineStep: number, pixelStep: number): [number, number] {
  const lit = new Array<number>(SIDE).fill(0);
  const light = new Array<number>(SIDE).fill(0);
  for (let line = 0; line < SIDE; line++) {
    for (let pixel = 0; pixel < SIDE; pixel++) {
      const value = contrast[line * lineStep + pixel * pixelStep];
      light[line] += value;
      if (value > NOISE) lit[line]++;
    }
  }
  const enough = LIT_SHARE * Math.max(...lit);
  let [first, last] = [0, 0];
  for (let line = 0, from = 0; line < SIDE; line++) {
    if (lit[line] <= enough) from = line + 1;
    else if (line - from > last - first) [first, last] = [from, line];
  }
  if (first === last) return [0, 0];
  const barShare = (edge: number, inside: number): number => 1 - Math.min(1, light[edge] / light[inside]);
  return [
    first === 0 ? 0 : first + barShare(first, first + 1),
    last === SIDE - 1 ? SIDE : last + 1 - barShare(last, last - 1),
  ];
}
