import type { Size } from "../frames.js";
import { findActiveArea } from "./active-area.js";
import { colourChange } from "./colour-change.js";
import { dissolveScore } from "./dissolve-score.js";
import { type BlankDistance, type Frame, measureBlankDistance, toFrame } from "./frame.js";
import { structureChange } from "./structure-change.js";

/** The difference between two frames in structure (what is where) and in colour, each from 0 to 1. */
export interface Change {
  structure: number;
  colour: number;
}

/** What shot detection keeps of a frame. `structure` and `colour` are its change from the previous frame. */
export interface FrameFeatures extends BlankDistance, Change {
  /** After a sudden change: how each of the next few frames differs from the one before the change. */
  later: Change[] | undefined;
  /** If the frame looks like the middle of a dissolve: its score, and the dissolve's half-length in frames. */
  dissolve: { score: number; radius: number } | undefined;
}

const NO_CHANGE: Change = { structure: 0, colour: 0 };

/** A flash lasts up to this many frames, or this many seconds if that is more. */
const FLASH = { frames: 3, seconds: 0.17 };
/** A change, or a rise in change, that may be the start of a flash. */
const SUDDEN = 0.4;
/** Half the lengths of the dissolves that are looked for, in seconds. */
const DISSOLVE_RADII = [0.15, 0.3, 0.55, 1];

function compareFrames(before: Frame, after: Frame): Change {
  const area = findActiveArea(before, after);
  return { structure: structureChange(before, after, area), colour: colourChange(before, after, area) };
}

/** Computes the features of a stream of `yuv444p` frames. It holds only the last two seconds of pixels. */
export class FrameAnalyzer {
  readonly features: FrameFeatures[] = [];
  /** The latest frames, newest first. */
  private readonly recent: Frame[] = [];
  private readonly flashFrames: number;
  private readonly radii: number[];

  constructor(
    private readonly size: Size,
    rate: number,
  ) {
    this.flashFrames = Math.max(FLASH.frames, Math.floor(rate * FLASH.seconds));
    this.radii = [...new Set(DISSOLVE_RADII.map((seconds) => Math.max(2, Math.round(seconds * rate))))];
  }

  add(pixels: Uint8Array): void {
    const { recent, features, radii } = this;
    const frame = toFrame(pixels, this.size);
    if (recent.unshift(frame) > 2 * Math.max(...radii) + 1) recent.pop();
    const now = features.length;
    const { structure, colour } = now > 0 ? compareFrames(recent[1], frame) : NO_CHANGE;
    const previous = features.at(-1) ?? NO_CHANGE;
    const isSudden =
      Math.min(structure, colour) > SUDDEN || structure + colour > previous.structure + previous.colour + SUDDEN;
    const { fromBlack, fromWhite } = measureBlankDistance(frame);
    features.push({ fromBlack, fromWhite, structure, colour, later: isSudden ? [] : undefined, dissolve: undefined });

    for (let back = 1; back <= Math.min(now, this.flashFrames); back++)
      features[now - back].later?.push(compareFrames(recent[back + 1], frame));
    for (const radius of radii) {
      if (now < 2 * radius) break;
      const middle = features[now - radius];
      const score = dissolveScore(recent[2 * radius], recent[radius], frame);
      if (score > (middle.dissolve?.score ?? 0)) middle.dissolve = { score, radius };
    }
  }
}
