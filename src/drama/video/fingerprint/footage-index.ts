// Finds reused video. `Footage` holds, `RATE` times a second, an 8 × 8 grid of `CELLS` brightness values. A gradient is
// the difference between adjacent cells. A frame's gradients are packed as bits into `WORDS` integers, its hash keys.

import type { Span } from "../cut.js";
import type { Footage } from "./footage.js";
import { countBits, gradientBits, MIN_STRONG_GRADIENTS, STRONG_GRADIENT, WORDS } from "./gradient-bits.js";
import { CELLS, mirrored, RATE } from "./grid.js";

/** A span of one video that also appears in `other`. An `Owner` is whatever the caller identifies a video by. */
export interface Overlap<Owner> extends Span {
  other: Owner;
  /** Whether the whole picture matches. It does not under a logo, or in a looped scene with a running clock. */
  isExact: boolean;
}

/** Motion is the change over this many frames. */
const LAG = RATE / 2;
/** A smaller mean squared change, in grey levels, may be encoder noise. */
const NOISE = 0.5;
/** A hash key's bit is set only for a gradient above this, so that flat areas hash alike in every encoding. */
const KEY_GRADIENT = 1;
/** At most this many frames of one hash bucket are tried, which keeps a search linear. */
const MAX_BUCKET_TRIES = 48;
/** The quick prefilter allows this many of a frame's 112 gradient bits to differ. */
const PREFILTER_BITS = 24;
/** The share of a frame's strong gradients that must have the same sign in both videos. */
const MIN_SIMILARITY = 0.85;
/** The least cosine between the two videos' frame differences: at a seed frame, and on average over a span. */
const MIN_MOTION_COSINE = { frame: 0.8, span: 0.75 };
/** A span continues over this many frames that do not match, as at a flash or a caption. */
const MAX_GAP = RATE / 2;
/** A span must last this many frames, or nearly all of a shorter video. Adjacent clips may overlap by a second. */
const MIN_FRAMES = 3 * RATE;
/** It must have motion in this share of those frames. A cut between the same two camera angles has less. */
const MIN_MOVING_SHARE = 0.45;

/** In a longer span, it is enough that one window of this many frames matches. */
const WINDOW = 4 * RATE;
/** A cell's change is clamped to this, so that a subtitle appearing does not outweigh the picture. */
const MAX_CHANGE = 6;
/** In an exact copy, at least `share` of the frames have every cell within `levels` grey levels of the other's. */
const EXACT = { share: 0.8, levels: 14 };
/** Integers in each entry of the hash table. */
const ENTRY_SIZE = 3;
const GRADIENT_KINDS = {
  falls: { threshold: KEY_GRADIENT, sign: -1 },
  strongRises: { threshold: STRONG_GRADIENT - 1, sign: 1 },
  strongFalls: { threshold: STRONG_GRADIENT - 1, sign: -1 },
};

/** A video's grids, one for each frame, with the gradient bits that a search compares. */
class GridSequence {
  readonly frames: number;
  readonly keys: Int32Array;
  private readonly cache: Partial<Record<keyof typeof GRADIENT_KINDS, Int32Array>> = {};

  constructor(readonly cells: Uint8Array) {
    this.frames = cells.length / CELLS;
    this.keys = gradientBits(cells, KEY_GRADIENT);
  }

  /** These are computed on demand, since most sequences never pass the prefilter. */
  gradients(kind: keyof typeof GRADIENT_KINDS): Int32Array {
    this.cache[kind] ??= gradientBits(this.cells, GRADIENT_KINDS[kind].threshold, GRADIENT_KINDS[kind].sign);
    return this.cache[kind];
  }

  hasMotion(frame: number): boolean {
    const { cells } = this;
    let energy = 0;
    for (let at = frame * CELLS; at < (frame + 1) * CELLS && energy < NOISE * CELLS; at++) {
      const change = cells[at] - cells[at - LAG * CELLS];
      energy += change * change;
    }
    return energy >= NOISE * CELLS;
  }
}

/**
 * A hash index that finds the footage a video shares with many others, in time independent of their number. Both
 * appearance and motion must match, so neither a still image nor the same room at another moment counts.
 */
export class FootageIndex<Owner> {
  private readonly sequences: { sequence: GridSequence; owner: Owner }[];
  /** Each bucket's offset in `entries`. Every frame with motion is indexed under each of its `WORDS` keys. */
  private readonly starts: Int32Array;
  /** Triples of a second key (which rules out most candidates at once), a sequence number and a frame number. */
  private readonly entries: Int32Array;
  private readonly shift: number;

  constructor(videos: readonly { owner: Owner; footage: Footage }[]) {
    this.sequences = videos.flatMap(({ owner, footage }) =>
      footage.map((cells) => ({ owner, sequence: new GridSequence(cells) })),
    );
    this.shift = Math.clz32(this.sequences.reduce((total, { sequence }) => total + sequence.frames, 1));
    const starts = new Int32Array(2 ** (32 - this.shift) + 1);
    this.eachKey((bucket) => starts[bucket]++);
    for (let bucket = 1; bucket < starts.length; bucket++) starts[bucket] += starts[bucket - 1];
    const entries = new Int32Array(ENTRY_SIZE * starts[starts.length - 1]);
    this.eachKey((bucket, sequence, frame, check) => {
      const at = ENTRY_SIZE * --starts[bucket];
      [entries[at], entries[at + 1], entries[at + 2]] = [check, sequence, frame];
    });
    [this.starts, this.entries] = [starts, entries];
  }

  /** Finds the overlaps, in the times of `footage`. If many videos share one span, only some are returned. */
  findOverlaps(footage: Footage, except?: Owner): Overlap<Owner>[] {
    return footage
      .flatMap((plain) => [plain, mirrored(plain)])
      .flatMap((cells) => this.search(new GridSequence(cells), except));
  }

  private search(ours: GridSequence, except: Owner | undefined): Overlap<Owner>[] {
    const { starts, entries } = this;
    const found: Overlap<Owner>[] = [];
    /** The frame up to which each video is already matched, and each (sequence, offset) pair already tried. */
    const [foundUntil, triedUntil] = [new Map<Owner, number>(), new Map<string, number>()];
    const step = ours.frames < 2 * MIN_FRAMES ? 1 : 4;
    for (let frame = LAG; frame < ours.frames; frame += step) {
      if (!ours.hasMotion(frame)) continue;
      for (let word = 0; word < WORDS; word++) {
        const bucket = this.bucketOf(ours, frame, word);
        const check = secondKey(ours, frame, word);
        const end = ENTRY_SIZE * Math.min(starts[bucket + 1], starts[bucket] + MAX_BUCKET_TRIES);
        for (let at = ENTRY_SIZE * starts[bucket]; at < end; at += ENTRY_SIZE) {
          if (countBits(entries[at] ^ check) > PREFILTER_BITS / WORDS) continue;
          const { sequence: theirs, owner } = this.sequences[entries[at + 1]];
          const offset = entries[at + 2] - frame;
          if (owner === except || !passesPrefilter(ours, theirs, frame, offset)) continue;
          if (frame < (foundUntil.get(owner) ?? 0)) continue;
          if (motionAt(ours, theirs, frame, offset).cosine < MIN_MOTION_COSINE.frame) continue;
          const pairing = `${entries[at + 1]} ${offset}`;
          if (frame < (triedUntil.get(pairing) ?? 0)) continue;
          const [from, to] = extendMatch(ours, theirs, frame, offset);
          triedUntil.set(pairing, to);
          if (!movesAlike(ours, theirs, from, to, offset)) continue;
          foundUntil.set(owner, to);
          const span = { start: from / RATE, end: to / RATE };
          found.push({ ...span, other: owner, isExact: isExact(ours, theirs, from, to, offset) });
        }
      }
    }
    return found;
  }

  private eachKey(visit: (bucket: number, sequence: number, frame: number, check: number) => void): void {
    for (const [number, { sequence }] of this.sequences.entries()) {
      for (let frame = LAG; frame < sequence.frames; frame++) {
        if (!sequence.hasMotion(frame)) continue;
        for (let word = 0; word < WORDS; word++)
          visit(this.bucketOf(sequence, frame, word), number, frame, secondKey(sequence, frame, word));
      }
    }
  }

  private bucketOf({ keys }: GridSequence, frame: number, word: number): number {
    return Math.imul(keys[frame * WORDS + word] + word * 0x3c6ef372, 0x9e3779b1) >>> this.shift;
  }
}

/** The second key for a word: the gradients in the other direction and the other half of the picture. */
function secondKey({ keys }: GridSequence, frame: number, word: number): number {
  return keys[frame * WORDS + WORDS - 1 - word];
}

function passesPrefilter(ours: GridSequence, theirs: GridSequence, frame: number, offset: number): boolean {
  let differing = 0;
  for (let at = frame * WORDS; at < (frame + 1) * WORDS; at++)
    differing += countBits(ours.keys[at] ^ theirs.keys[at + offset * WORDS]);
  return differing <= PREFILTER_BITS;
}

/** Whether nearly all our strong gradients have the same sign in theirs. */
function looksAlike(ours: GridSequence, theirs: GridSequence, frame: number, offset: number): boolean {
  const rises = ours.gradients("strongRises");
  const falls = ours.gradients("strongFalls");
  const theirFalls = theirs.gradients("falls");
  let [strong, same] = [0, 0];
  for (let at = frame * WORDS, other = at + offset * WORDS; at < (frame + 1) * WORDS; at++, other++) {
    strong += countBits(rises[at] | falls[at]);
    same += countBits((rises[at] & theirs.keys[other]) | (falls[at] & theirFalls[other]));
  }
  return strong < MIN_STRONG_GRADIENTS ? passesPrefilter(ours, theirs, frame, offset) : same >= MIN_SIMILARITY * strong;
}

/** Extends a match both ways from a seed frame. Returns the half-open range of frames that look the same. */
function extendMatch(ours: GridSequence, theirs: GridSequence, frame: number, offset: number): [number, number] {
  const [first, end] = [Math.max(0, -offset), Math.min(ours.frames, theirs.frames - offset)];
  // One frame of jitter is allowed, since fast action and cuts fall between sampled frames.
  const isAlike = (at: number): boolean =>
    [offset, offset - 1, offset + 1].some(
      (near) => at + near >= 0 && at + near < theirs.frames && looksAlike(ours, theirs, at, near),
    );
  const [from, last] = [-1, 1].map((step) => {
    let reached = frame;
    for (let at = frame + step; at >= first && at < end && Math.abs(at - reached) <= MAX_GAP + 1; at += step)
      if (isAlike(at)) reached = at;
    return reached;
  });
  return [from, last + 1];
}

/** The cosine between two videos' frame differences, with a weight from 0 to 1 for how much either moves. */
type Motion = { cosine: number; weight: number };

function motionAt({ cells }: GridSequence, theirs: GridSequence, frame: number, offset: number): Motion {
  let [dot, ourEnergy, theirEnergy] = [0, 0, 0];
  for (let at = frame * CELLS, other = at + offset * CELLS; at < (frame + 1) * CELLS; at++, other++) {
    const change = clampChange(cells[at] - cells[at - LAG * CELLS]);
    const theirChange = clampChange(theirs.cells[other] - theirs.cells[other - LAG * CELLS]);
    dot += change * theirChange;
    ourEnergy += change * change;
    theirEnergy += theirChange * theirChange;
  }
  const energy = Math.max(ourEnergy, theirEnergy) / CELLS;
  const weight = energy < NOISE ? 0 : energy / (energy + NOISE);
  return { cosine: dot && dot / Math.sqrt(ourEnergy * theirEnergy), weight };
}

function clampChange(change: number): number {
  return Math.max(-MAX_CHANGE, Math.min(MAX_CHANGE, change));
}

/** Whether a span that looks the same is long enough, and also moves the same. */
function movesAlike(ours: GridSequence, theirs: GridSequence, from: number, to: number, offset: number): boolean {
  const minFrames = Math.min(MIN_FRAMES, 0.9 * Math.min(ours.frames, theirs.frames));
  if (to - from < minFrames) return false;
  // These are prefix sums. Any one window may match, since fast action or a subtitle may spoil the rest.
  const [agreement, weights] = [[0], [0]];
  const offsets = [offset, offset - 1, offset + 1];
  for (let frame = from + LAG; frame < to; frame++) {
    const [{ cosine, weight }] = offsets
      .filter((near) => frame + near >= LAG && frame + near < theirs.frames)
      .map((near) => motionAt(ours, theirs, frame, near))
      .sort((a, b) => b.cosine - a.cosine);
    const end = weights.length;
    agreement.push(agreement[end - 1] + weight * cosine);
    weights.push(weights[end - 1] + weight);
    const isSame = (start: number): boolean =>
      agreement[end] - agreement[start] >=
      Math.max(MIN_MOVING_SHARE * minFrames, MIN_MOTION_COSINE.span * (weights[end] - weights[start]));
    if (frame === to - 1 ? isSame(0) : end >= WINDOW && isSame(end - WINDOW)) return true;
  }
  return false;
}

function isExact({ cells }: GridSequence, theirs: GridSequence, from: number, to: number, offset: number): boolean {
  const brightnessAt = (at: number, jitter: number): number =>
    theirs.cells[at + (offset + jitter) * CELLS] ?? theirs.cells[at + offset * CELLS];
  // Our frame may fall anywhere between two of theirs.
  const fits = (at: number): boolean => {
    const near = [brightnessAt(at, -1), brightnessAt(at, 0), brightnessAt(at, 1)];
    return cells[at] >= Math.min(...near) - EXACT.levels && cells[at] <= Math.max(...near) + EXACT.levels;
  };
  let exact = 0;
  for (let frame = from; frame < to; frame++) {
    let cell = 0;
    while (cell < CELLS && fits(frame * CELLS + cell)) cell++;
    if (cell === CELLS) exact++;
  }
  return exact >= EXACT.share * (to - from);
}
