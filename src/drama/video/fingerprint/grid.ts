/** Videos of any shape are decoded to grey frames of `SIDE` × `SIDE` pixels, at `RATE` frames a second. */
export const SIDE = 96;
export const RATE = 10;

/** The `scanVideo` settings that give those frames. */
export const GREY_SCAN = { width: SIDE, height: SIDE, pixels: "gray", rate: RATE } as const;

/** A frame is reduced to a grid: the mean brightness of each of 8 × 8 cells. */
export const GRID = 8;
export const CELLS = GRID * GRID;

/** A rectangle, in fractions of the frame's width and height. */
export type Box = [left: number, top: number, right: number, bottom: number];

export const WHOLE: Box = [0, 0, 1, 1];

/** The grid leaves out the picture's edge, where re-uploads crop, and where they put logos and subtitles. */
const GRID_AREA: Box = [0.08, 0.08, 0.92, 0.92];

/** Converts `inner` from fractions of `outer` to fractions of the frame. */
export function within(outer: Box, inner: Box): Box {
  const [left, top, right, bottom] = outer;
  return inner.map((share, at) => (at % 2 === 0 ? left + share * (right - left) : top + share * (bottom - top))) as Box;
}

export function centred(width: number, height: number): Box {
  return [(1 - width) / 2, (1 - height) / 2, (1 + width) / 2, (1 + height) / 2];
}

/** Flips grids left to right. */
export function mirrored(cells: Uint8Array): Uint8Array {
  const flipped = new Uint8Array(cells.length);
  for (let at = 0; at < cells.length; at++) flipped[at] = cells[at ^ (GRID - 1)];
  return flipped;
}

const STRIDE = SIDE + 1;

/** A frame's summed-area table (integral image), which gives the grid of any box in constant time. */
export class FrameSums {
  private readonly sums = new Int32Array(STRIDE * STRIDE);
  private readonly corners = new Float64Array((GRID + 1) ** 2);

  load(frame: Uint8Array): void {
    const { sums } = this;
    for (let y = 0; y < SIDE; y++) {
      let line = 0;
      for (let x = 0, at = (y + 1) * STRIDE + 1; x < SIDE; x++, at++) {
        line += frame[y * SIDE + x];
        sums[at] = sums[at - STRIDE] + line;
      }
    }
  }

  /** Writes the grid of the area `box` into `into`, starting at `offset`. */
  writeGrid(box: Box, into: Uint8Array, offset: number): void {
    const { corners } = this;
    const [left, top, right, bottom] = within(box, GRID_AREA).map((share) => Math.max(0, Math.min(1, share)) * SIDE);
    const [width, height] = [(right - left) / GRID, (bottom - top) / GRID];
    for (let row = 0, at = 0; row <= GRID; row++)
      for (let column = 0; column <= GRID; column++)
        corners[at++] = this.integralAt(left + column * width, top + row * height);
    for (let row = 0; row < GRID; row++) {
      for (let column = 0; column < GRID; column++) {
        const at = row * (GRID + 1) + column;
        const total = corners[at + GRID + 2] - corners[at + GRID + 1] - corners[at + 1] + corners[at];
        into[offset + row * GRID + column] = Math.round(total / (width * height));
      }
    }
  }

  /** The sum of the pixels above and left of a point, by bilinear interpolation. */
  private integralAt(x: number, y: number): number {
    const column = Math.min(SIDE - 1, Math.floor(x));
    const row = Math.min(SIDE - 1, Math.floor(y));
    const { sums } = this;
    const at = row * STRIDE + column;
    const above = sums[at] + (x - column) * (sums[at + 1] - sums[at]);
    const below = sums[at + STRIDE] + (x - column) * (sums[at + STRIDE + 1] - sums[at + STRIDE]);
    return above + (y - row) * (below - above);
  }
}
