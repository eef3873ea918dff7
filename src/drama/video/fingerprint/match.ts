import { type Fingerprint, sampleFrames } from "./fingerprint.js";
import { countBits, gradientBits, MIN_STRONG_GRADIENTS, STRONG_GRADIENT, WORDS } from "./gradient-bits.js";
import { CELLS, mirrored, RATE } from "./grid.js";

/**
 * One crop of a video, as an 8 × 8 brightness grid for each frame. `cells` holds the grids, and `rises` has a bit for each
 * pair of adjacent cells, set where the brightness rises. A clip's fingerprint has such grids for a few sampled frames.
 */
export interface Track {
  cells: Uint8Array;
  rises: Int32Array;
}

/**
 * A track is padded with this many frames at each end. Otherwise a slow scene that has lost its first second would be
 * placed at the very start, where it nearly fits.
 */
const PADDING = 3 * RATE;

export function toTrack(grids: Uint8Array): Track {
  const repeated = (grid: Uint8Array): Uint8Array[] => Array(PADDING).fill(grid);
  const cells = Buffer.concat([...repeated(grids.subarray(0, CELLS)), grids, ...repeated(grids.subarray(-CELLS))]);
  return { cells, rises: gradientBits(cells, 0) };
}

/** How well a clip matches a video at one offset. */
export interface Match {
  /** In seconds. The clip may start before the video does, or end after it. */
  start: number;
  /** The share of the clip's strong brightness gradients that have the same sign in the video. */
  similarity: number;
  /** The similarity of the worst few consecutive samples. It is low if only part of the clip is there. */
  worstSimilarity: number;
  /** The similarity of the first or the last sample, whichever is lower. */
  edgeSimilarity: number;
  /** How well the frame differences agree, up to 1. The same room at another moment is similar, but fails this. */
  motion: number;
  /** How much lower the score is just over half a second away. It is near 0 for a still image. */
  sharpness: number;
}

/** Smaller changes, in grey levels, may be encoder noise. */
const NOISE = 1;
const MIN_SIMILARITY = 0.8;
const HALF_SECOND = RATE / 2;

/** Slides one fingerprint along tracks, to find the offset where it matches best. */
export class FingerprintMatcher {
  private readonly cells: Uint8Array;
  private readonly rises: Int32Array;
  private readonly strong: Int32Array;
  private readonly samples: number;
  private readonly frames: number[];
  /** The mean number of frames between samples. */
  private readonly step: number;
  private readonly strongCounts: number[];

  constructor(fingerprint: Fingerprint, isMirrored: boolean) {
    const cells = Buffer.from(fingerprint.samples, "base64");
    this.cells = isMirrored ? mirrored(cells) : new Uint8Array(cells);
    this.rises = gradientBits(this.cells, 0);
    const falls = gradientBits(this.cells, STRONG_GRADIENT - 1, -1);
    this.strong = gradientBits(this.cells, STRONG_GRADIENT - 1).map((rises, at) => rises | falls[at]);
    this.samples = cells.length / CELLS;
    this.frames = sampleFrames(fingerprint, this.samples);
    this.step = Math.max(1, (fingerprint.last - fingerprint.first) / Math.max(1, this.samples - 1));
    this.strongCounts = Array.from({ length: this.samples }, (_, sample) =>
      this.strong.subarray(sample * WORDS, (sample + 1) * WORDS).reduce((total, word) => total + countBits(word), 0),
    );
  }

  /** The best match in a track, or undefined if no offset passes the prefilter. */
  bestMatch(track: Track): Match | undefined {
    const lastOffset = track.cells.length / CELLS - 1 - Math.max(...this.frames);
    const scoreAt = (offset: number): number =>
      offset < 0 || offset > lastOffset ? 0 : this.motion(track, offset) + this.similarity(track, offset);
    let best = { offset: 0, score: Number.NEGATIVE_INFINITY };
    // The prefilter tolerates one frame either way, so it need only test every third offset.
    for (let from = 0; from <= lastOffset; from += 3) {
      if (!this.passesPrefilter(track, Math.min(from + 1, lastOffset))) continue;
      for (let offset = from; offset < from + 3; offset++) {
        const score = scoreAt(offset);
        if (score > best.score) best = { offset, score };
      }
    }
    const { offset, score } = best;
    if (score === Number.NEGATIVE_INFINITY) return undefined;
    const windowSize = Math.min(this.samples, this.step < HALF_SECOND ? 3 : 2);
    const windowScores = Array.from({ length: this.samples - windowSize + 1 }, (_, from) =>
      this.similarity(track, offset, from, from + windowSize),
    );
    const rivals = [1, 2, 3, 4, 5].flatMap((more) =>
      [-1, 1].map((side) => scoreAt(offset + side * (HALF_SECOND + more))),
    );
    return {
      start: (offset - PADDING) / RATE,
      similarity: this.similarity(track, offset),
      worstSimilarity: Math.min(...windowScores),
      edgeSimilarity: Math.min(...[0, this.samples - 1].map((edge) => this.similarity(track, offset, edge, edge + 1))),
      motion: this.motion(track, offset),
      sharpness: score - Math.max(...rivals),
    };
  }

  /** A quick prefilter, which rules out nearly every offset after a few samples. */
  private passesPrefilter(track: Track, offset: number): boolean {
    let strongTotal = 0;
    let mismatches = 0;
    for (let sample = 0; sample < this.samples; sample++) {
      strongTotal += this.strongCounts[sample];
      mismatches += this.mismatches(track, offset, sample);
      if (mismatches > (1 - MIN_SIMILARITY) * strongTotal + 50) return false;
    }
    return strongTotal >= MIN_STRONG_GRADIENTS && mismatches <= (1 - MIN_SIMILARITY) * strongTotal;
  }

  /** Counts a sample's mismatched gradients. A match one frame earlier or later is accepted, for fast action. */
  private mismatches({ rises }: Track, offset: number, sample: number): number {
    const now = (offset + this.frames[sample]) * WORDS;
    const before = Math.max(0, now - WORDS);
    const after = Math.min(now + WORDS, rises.length - WORDS);
    let total = 0;
    for (let word = 0, here = sample * WORDS; word < WORDS; word++, here++) {
      const ours = this.rises[here];
      const always = (ours ^ rises[before + word]) & (ours ^ rises[now + word]) & (ours ^ rises[after + word]);
      total += countBits(always & this.strong[here]);
    }
    return total;
  }

  private similarity(track: Track, offset: number, from = 0, to = this.samples): number {
    let strongTotal = MIN_STRONG_GRADIENTS;
    let mismatches = 0;
    for (let sample = from; sample < to; sample++) {
      strongTotal += this.strongCounts[sample];
      mismatches += this.mismatches(track, offset, sample);
    }
    return 1 - mismatches / strongTotal;
  }

  /** The mean cosine between the frame differences of clip and video. A cut weighs no more than a gesture. */
  private motion({ cells }: Track, offset: number): number {
    const lag = Math.min(Math.ceil(HALF_SECOND / this.step), this.samples - 1);
    let agreement = 0;
    // The weights start above 0, so that a clip with almost no motion scores near 0.
    let weights = 0.5;
    for (let sample = lag; sample < this.samples; sample++) {
      const now = (offset + this.frames[sample]) * CELLS;
      const then = (offset + this.frames[sample - lag]) * CELLS;
      let dot = 0;
      let ours = 0;
      let theirs = 0;
      for (let cell = 0, here = sample * CELLS; cell < CELLS; cell++, here++) {
        const expected = this.cells[here] - this.cells[here - lag * CELLS];
        const seen = cells[now + cell] - cells[then + cell];
        dot += expected * seen;
        ours += expected * expected;
        theirs += seen * seen;
      }
      const energy = Math.max(ours, theirs) / CELLS;
      const weight = energy / (energy + 2 * NOISE);
      weights += weight;
      if (dot !== 0) agreement += (weight * dot) / Math.sqrt(ours * theirs);
    }
    return agreement / weights;
  }
}
