import { type Fingerprint, sampleFrames } from "./fingerprint.js";
import { CELLS, mirrored, RATE } from "./grid.js";
import { CLEAR_SLOPE, countBits, FEW_SLOPES, slopeBits, WORDS } from "./slopes.js";

/** A video's grid at every tenth of a second, for one guess at where the picture is. */
export interface Track {
  cells: Uint8Array;
  rises: Int32Array;
}

/**
 * A track goes on for this many frames past each end of its video. Otherwise a slow scene that has lost its first
 * second would be placed at the start, where it nearly fits.
 */
const OVERHANG = 3 * RATE;

export function trackOf(grids: Uint8Array): Track {
  const repeated = (grid: Uint8Array): Uint8Array[] => Array(OVERHANG).fill(grid);
  const cells = Buffer.concat([...repeated(grids.subarray(0, CELLS)), grids, ...repeated(grids.subarray(-CELLS))]);
  return { cells, rises: slopeBits(cells, 0) };
}

/** How well a clip fits at one place. All shares are from 0 to 1. */
export interface Fit {
  /** In seconds. The clip may start before the video does, or end after it. */
  start: number;
  /** The share of the clip's clear slopes of brightness that run the same way. */
  look: number;
  /** The same, over the worst stretch of the clip. It is low where only a part is there. */
  worstLook: number;
  /** The same, for the worse of its first and last samples. */
  edgeLook: number;
  /** How far the picture changes in the same way. The same room at another moment has the look, but not this. */
  motion: number;
  /** By how much the fit is worse just over half a second away. It is near 0 for a still picture. */
  sharpness: number;
}

/** Smaller changes, in grey levels, may be encoder noise. */
const NOISE = 1;
const LEAST_LOOK = 0.8;
const HALF_SECOND = RATE / 2;

/** A fingerprint, ready to slide along tracks. */
export class Pattern {
  private readonly cells: Uint8Array;
  private readonly rises: Int32Array;
  private readonly clear: Int32Array;
  private readonly samples: number;
  private readonly frames: number[];
  /** The mean number of frames between samples. */
  private readonly step: number;
  private readonly slopes: number[];

  constructor(fingerprint: Fingerprint, isMirrored: boolean) {
    const cells = Buffer.from(fingerprint.samples, "base64");
    this.cells = isMirrored ? mirrored(cells) : new Uint8Array(cells);
    this.rises = slopeBits(this.cells, 0);
    const falls = slopeBits(this.cells, CLEAR_SLOPE - 1, -1);
    this.clear = slopeBits(this.cells, CLEAR_SLOPE - 1).map((rises, at) => rises | falls[at]);
    this.samples = cells.length / CELLS;
    this.frames = sampleFrames(fingerprint, this.samples);
    this.step = Math.max(1, (fingerprint.last - fingerprint.first) / Math.max(1, this.samples - 1));
    this.slopes = Array.from({ length: this.samples }, (_, sample) =>
      this.clear.subarray(sample * WORDS, (sample + 1) * WORDS).reduce((total, word) => total + countBits(word), 0),
    );
  }

  /** The best place in a track, if any looks at all alike. */
  bestFit(track: Track): Fit | undefined {
    const lastOffset = track.cells.length / CELLS - 1 - Math.max(...this.frames);
    const scoreAt = (offset: number): number =>
      offset < 0 || offset > lastOffset ? 0 : this.motion(track, offset) + this.look(track, offset, 0, this.samples);
    let best = { offset: 0, score: Number.NEGATIVE_INFINITY };
    // The look of one place covers the frames on both sides of it, so every third will do.
    for (let from = 0; from <= lastOffset; from += 3) {
      if (!this.mayFit(track, Math.min(from + 1, lastOffset))) continue;
      for (let offset = from; offset < from + 3; offset++) {
        const score = scoreAt(offset);
        if (score > best.score) best = { offset, score };
      }
    }
    const { offset, score } = best;
    if (score === Number.NEGATIVE_INFINITY) return undefined;
    const stretch = Math.min(this.samples, this.step < HALF_SECOND ? 3 : 2);
    const looks = Array.from({ length: this.samples - stretch + 1 }, (_, from) =>
      this.look(track, offset, from, from + stretch),
    );
    const rivals = [1, 2, 3, 4, 5].flatMap((more) =>
      [-1, 1].map((side) => scoreAt(offset + side * (HALF_SECOND + more))),
    );
    return {
      start: (offset - OVERHANG) / RATE,
      look: this.look(track, offset, 0, this.samples),
      worstLook: Math.min(...looks),
      edgeLook: Math.min(...[0, this.samples - 1].map((edge) => this.look(track, offset, edge, edge + 1))),
      motion: this.motion(track, offset),
      sharpness: score - Math.max(...rivals),
    };
  }

  /** Nearly every place is ruled out after a few samples. */
  private mayFit(track: Track, offset: number): boolean {
    let slopes = 0;
    let differing = 0;
    for (let sample = 0; sample < this.samples; sample++) {
      slopes += this.slopes[sample];
      differing += this.differing(track, offset, sample);
      if (differing > (1 - LEAST_LOOK) * slopes + 50) return false;
    }
    return slopes >= FEW_SLOPES && differing <= (1 - LEAST_LOOK) * slopes;
  }

  /** A slope counts as the same if it is so a frame earlier or later, since fast action falls between samples. */
  private differing({ rises }: Track, offset: number, sample: number): number {
    const now = (offset + this.frames[sample]) * WORDS;
    const before = Math.max(0, now - WORDS);
    const after = Math.min(now + WORDS, rises.length - WORDS);
    let total = 0;
    for (let word = 0, here = sample * WORDS; word < WORDS; word++, here++) {
      const ours = this.rises[here];
      const always = (ours ^ rises[before + word]) & (ours ^ rises[now + word]) & (ours ^ rises[after + word]);
      total += countBits(always & this.clear[here]);
    }
    return total;
  }

  private look(track: Track, offset: number, from: number, to: number): number {
    let slopes = FEW_SLOPES;
    let differing = 0;
    for (let sample = from; sample < to; sample++) {
      slopes += this.slopes[sample];
      differing += this.differing(track, offset, sample);
    }
    return 1 - differing / slopes;
  }

  /** The mean cosine between the changes in the two, where a cut counts no more than a gesture. */
  private motion({ cells }: Track, offset: number): number {
    const lag = Math.min(Math.ceil(HALF_SECOND / this.step), this.samples - 1);
    let agreement = 0;
    // One step's worth of doubt, so that a clip with almost no motion gets almost no credit.
    let weights = 0.5;
    for (let sample = lag; sample < this.samples; sample++) {
      const now = (offset + this.frames[sample]) * CELLS;
      const then = (offset + this.frames[sample - lag]) * CELLS;
      let both = 0;
      let ours = 0;
      let theirs = 0;
      for (let cell = 0, here = sample * CELLS; cell < CELLS; cell++, here++) {
        const expected = this.cells[here] - this.cells[here - lag * CELLS];
        const seen = cells[now + cell] - cells[then + cell];
        both += expected * seen;
        ours += expected * expected;
        theirs += seen * seen;
      }
      const energy = Math.max(ours, theirs) / CELLS;
      const weight = energy / (energy + 2 * NOISE);
      weights += weight;
      if (both !== 0) agreement += (weight * both) / Math.sqrt(ours * theirs);
    }
    return agreement / weights;
  }
}
