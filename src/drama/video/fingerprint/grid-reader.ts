import { type Box, CELLS, FrameSums, RATE } from "./grid.js";
import { findPictureArea } from "./letterbox.js";

/** Letterbox bars are detected again for each chunk of this many frames, since in a compilation they come and go. */
const CHUNK_FRAMES = 2 * RATE;

/** Reduces each frame to an 8 × 8 brightness grid for each box (a crop). An undefined box means the area inside any bars. */
export class GridReader {
  private readonly parts: Uint8Array[][];
  private readonly sums = new FrameSums();
  private readonly frames: Uint8Array[] = [];

  constructor(private readonly boxes: readonly (Box | undefined)[]) {
    this.parts = boxes.map(() => []);
  }

  add(frame: Uint8Array): void {
    if (this.frames.push(frame.slice()) === CHUNK_FRAMES) this.flush();
  }

  end(): Uint8Array[] {
    this.flush();
    return this.parts.map((grids) => Buffer.concat(grids));
  }

  private flush(): void {
    const { boxes, frames, sums } = this;
    const found = findPictureArea(frames.filter((_, index) => index % 4 === 0));
    const grids = boxes.map(() => new Uint8Array(frames.length * CELLS));
    for (const [index, frame] of frames.splice(0).entries()) {
      sums.load(frame);
      for (const [at, box] of boxes.entries()) sums.writeGrid(box ?? found, grids[at], index * CELLS);
    }
    for (const [at, grid] of grids.entries()) this.parts[at].push(grid);
  }
}
