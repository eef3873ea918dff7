import type { Size } from "../frames.js";
import { blendStrength } from "./blend.js";
import { colourChange } from "./colour-change.js";
import { layoutChange } from "./layout-change.js";
import { type Picture, pictureOf, type Tone, toneOf } from "./picture.js";
import { windowOf } from "./window.js";

/** Each from 0 to 1. */
export interface Change {
  layout: number;
  colour: number;
}

/** All that is kept of a frame. Its change is from the frame before. */
export interface Measure extends Tone, Change {
  /** After a sudden change: how each of the next few frames differs from the one before the change. */
  later: Change[] | undefined;
  /** If it looks like the middle of a dissolve: how much so, and how many frames to each side were compared. */
  blend: { strength: number; reach: number } | undefined;
}

const NO_CHANGE: Change = { layout: 0, colour: 0 };

/** A flash lasts up to this many frames, or this many seconds if that is more. */
const FLASH = { frames: 3, seconds: 0.17 };
/** A change, or a rise in change, that may be the start of a flash. */
const SUDDEN = 0.4;
/** Half the lengths of the dissolves that are looked for, in seconds. */
const BLEND_REACHES = [0.15, 0.3, 0.55, 1];

function changeOf(before: Picture, after: Picture): Change {
  const area = windowOf(before, after);
  return { layout: layoutChange(before, after, area), colour: colourChange(before, after, area) };
}

/** Turns `yuv444p` frames into measures, and holds only the last two seconds of pictures. */
export class FrameMeter {
  readonly measures: Measure[] = [];
  /** The newest first. */
  private readonly recent: Picture[] = [];
  private readonly flashFrames: number;
  private readonly reaches: number[];

  constructor(
    private readonly size: Size,
    rate: number,
  ) {
    this.flashFrames = Math.max(FLASH.frames, Math.floor(rate * FLASH.seconds));
    this.reaches = [...new Set(BLEND_REACHES.map((seconds) => Math.max(2, Math.round(seconds * rate))))];
  }

  add(frame: Uint8Array): void {
    const { recent, measures, reaches } = this;
    const picture = pictureOf(frame, this.size);
    if (recent.unshift(picture) > 2 * Math.max(...reaches) + 1) recent.pop();
    const now = measures.length;
    const { layout, colour } = now > 0 ? changeOf(recent[1], picture) : NO_CHANGE;
    const previous = measures.at(-1) ?? NO_CHANGE;
    const isSudden = Math.min(layout, colour) > SUDDEN || layout + colour > previous.layout + previous.colour + SUDDEN;
    const { fromBlack, fromWhite } = toneOf(picture);
    measures.push({ fromBlack, fromWhite, layout, colour, later: isSudden ? [] : undefined, blend: undefined });

    for (let back = 1; back <= Math.min(now, this.flashFrames); back++)
      measures[now - back].later?.push(changeOf(recent[back + 1], picture));
    for (const reach of reaches) {
      if (now < 2 * reach) break;
      const middle = measures[now - reach];
      const strength = blendStrength(recent[2 * reach], recent[reach], picture);
      if (strength > (middle.blend?.strength ?? 0)) middle.blend = { strength, reach };
    }
  }
}
