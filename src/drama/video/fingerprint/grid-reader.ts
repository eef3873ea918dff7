import { pictureArea } from "./bars.js";
import { type Box, CELLS, FrameSums, RATE } from "./grid.js";

/** Bars are found anew for each stretch of this many frames, since a compilation's come and go. */
const STRETCH = 2 * RATE;

/** Turns a video's frames into a run of grids for each box. With no box, it takes the picture between any bars. */
export class GridReader {
  private readonly parts: Uint8Array[][];
  private readonly sums = new FrameSums();
  private readonly frames: Uint8Array[] = [];

  constructor(private readonly boxes: readonly (Box | undefined)[]) {
    this.parts = boxes.map(() => []);
  }

  add(frame: Uint8Array): void {
    if (this.frames.push(frame.slice()) === STRETCH) this.flush();
  }

  end(): Uint8Array[] {
    this.flush();
    return this.parts.map((grids) => Buffer.concat(grids));
  }

  private flush(): void {
    const { boxes, frames, sums } = this;
    const found = pictureArea(frames.filter((_, index) => index % 4 === 0));
    const grids = boxes.map(() => new Uint8Array(frames.length * CELLS));
    for (const [index, frame] of frames.splice(0).entries()) {
      sums.load(frame);
      for (const [at, box] of boxes.entries()) sums.writeGrid(box ?? found, grids[at], index * CELLS);
    }
    for (const [at, grid] of grids.entries()) this.parts[at].push(grid);
  }
}
