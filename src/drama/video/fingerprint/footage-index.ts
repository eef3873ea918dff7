import type { Span } from "../cut.js";
import type { Footage } from "./footage.js";
import { CELLS, mirrored, RATE } from "./grid.js";
import { CLEAR_SLOPE, countBits, FEW_SLOPES, slopeBits, WORDS } from "./slopes.js";

/** A stretch of one video that another shows too. */
export interface Overlap<Owner> extends Span {
  other: Owner;
  /** Whether no part of the picture differs, as it would under a logo, or in another turn of a loop with a clock. */
  isExact: boolean;
}

/** Motion is the change over this many frames. */
const LAG = RATE / 2;
/** A smaller mean squared change, in grey levels, may be encoder noise. */
const NOISE = 0.5;
/** A flat pair of cells must give one key in every encoding, so a key's bit is set only above this. */
const KEY_SLOPE = 1;
/** Of the frames with one key, only so many are tried, which keeps a search linear. */
const MOST_TRIED = 48;
/** Of a frame's 112 slopes, how many may differ at a first glance. */
const GLANCE = 24;
/** The share of a frame's clear slopes that must run the same way. */
const LEAST_LOOK = 0.85;
/** The cosine between two changes: at one frame, to start from it, and as the mean over a stretch. */
const LEAST_MOTION = { frame: 0.8, stretch: 0.75 };
/** A stretch goes on over this many unlike frames, as at a flash or a caption. */
const LONGEST_GAP = RATE / 2;
/**
 * A stretch must last this many frames, or nearly all of a shorter video. That is well over the second by which clips
 * that touch may overlap.
 */
const LEAST_FRAMES = 3 * RATE;
/** It must also move in this share of that many frames. A cut between the same two camera positions moves in fewer. */
const LEAST_MOVING = 0.45;

/** Of a longer stretch, a part of this many frames is enough. */
const PART = 4 * RATE;
/** A cell's change counts up to this, so that a subtitle that comes and goes does not outweigh the picture. */
const MOST_CHANGE = 6;
/** In an exact copy, this share of the frames have no cell further than so many grey levels from the other's. */
const EXACT = { share: 0.8, levels: 14 };
const ENTRY = 3;
const SLOPES = {
  falls: { least: KEY_SLOPE, way: -1 },
  clearRises: { least: CLEAR_SLOPE - 1, way: 1 },
  clearFalls: { least: CLEAR_SLOPE - 1, way: -1 },
};

/** One run of grids, with what a search asks of it. */
class View {
  readonly frames: number;
  readonly keys: Int32Array;
  private readonly known: Partial<Record<keyof typeof SLOPES, Int32Array>> = {};

  constructor(readonly cells: Uint8Array) {
    this.frames = cells.length / CELLS;
    this.keys = slopeBits(cells, KEY_SLOPE);
  }

  /** Most views never get past a glance, and need none of these. */
  slopes(kind: keyof typeof SLOPES): Int32Array {
    this.known[kind] ??= slopeBits(this.cells, SLOPES[kind].least, SLOPES[kind].way);
    return this.known[kind];
  }

  moves(frame: number): boolean {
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
 * Finds the footage that a video shares with any of many others, in a time that does not grow with their number. It must
 * look the same and move the same, so neither a still picture nor the same room at another moment counts.
 */
export class FootageIndex<Owner> {
  private readonly views: { view: View; owner: Owner }[];
  /** A hash table of the frames that move, under each of their `WORDS` keys. A slot's entries stand together. */
  private readonly starts: Int32Array;
  /** Each is another of the frame's keys, by which most are ruled out at once, then its view and the frame. */
  private readonly entries: Int32Array;
  private readonly shift: number;

  constructor(videos: readonly { owner: Owner; footage: Footage }[]) {
    this.views = videos.flatMap(({ owner, footage }) => footage.map((cells) => ({ owner, view: new View(cells) })));
    this.shift = Math.clz32(this.views.reduce((total, { view }) => total + view.frames, 1));
    const starts = new Int32Array(2 ** (32 - this.shift) + 1);
    this.eachKey((slot) => starts[slot]++);
    for (let slot = 1; slot < starts.length; slot++) starts[slot] += starts[slot - 1];
    const entries = new Int32Array(ENTRY * starts[starts.length - 1]);
    this.eachKey((slot, view, frame, check) => {
      const at = ENTRY * --starts[slot];
      [entries[at], entries[at + 1], entries[at + 2]] = [check, view, frame];
    });
    [this.starts, this.entries] = [starts, entries];
  }

  /** Times are those of `footage`. Where many videos show one stretch, it gives some of them. */
  overlapsOf(footage: Footage, except?: Owner): Overlap<Owner>[] {
    return footage
      .flatMap((plain) => [plain, mirrored(plain)])
      .flatMap((cells) => this.search(new View(cells), except));
  }

  private search(ours: View, except: Owner | undefined): Overlap<Owner>[] {
    const { starts, entries } = this;
    const found: Overlap<Owner>[] = [];
    /** The frame up to which each video is found, and each pairing of frames is ruled out. */
    const [foundUntil, triedUntil] = [new Map<Owner, number>(), new Map<string, number>()];
    const step = ours.frames < 2 * LEAST_FRAMES ? 1 : 4;
    for (let frame = LAG; frame < ours.frames; frame += step) {
      if (!ours.moves(frame)) continue;
      for (let word = 0; word < WORDS; word++) {
        const slot = this.slotOf(ours, frame, word);
        const check = checkOf(ours, frame, word);
        const end = ENTRY * Math.min(starts[slot + 1], starts[slot] + MOST_TRIED);
        for (let at = ENTRY * starts[slot]; at < end; at += ENTRY) {
          if (countBits(entries[at] ^ check) > GLANCE / WORDS) continue;
          const { view: theirs, owner } = this.views[entries[at + 1]];
          const offset = entries[at + 2] - frame;
          if (owner === except || !isAlikeAtGlance(ours, theirs, frame, offset)) continue;
          if (frame < (foundUntil.get(owner) ?? 0)) continue;
          if (motionAt(ours, theirs, frame, offset).cosine < LEAST_MOTION.frame) continue;
          const pairing = `${entries[at + 1]} ${offset}`;
          if (frame < (triedUntil.get(pairing) ?? 0)) continue;
          const [from, to] = alikeAround(ours, theirs, frame, offset);
          triedUntil.set(pairing, to);
          if (!isShared(ours, theirs, from, to, offset)) continue;
          foundUntil.set(owner, to);
          const span = { start: from / RATE, end: to / RATE };
          found.push({ ...span, other: owner, isExact: isExact(ours, theirs, from, to, offset) });
        }
      }
    }
    return found;
  }

  private eachKey(visit: (slot: number, view: number, frame: number, check: number) => void): void {
    for (const [number, { view }] of this.views.entries()) {
      for (let frame = LAG; frame < view.frames; frame++) {
        if (!view.moves(frame)) continue;
        for (let word = 0; word < WORDS; word++)
          visit(this.slotOf(view, frame, word), number, frame, checkOf(view, frame, word));
      }
    }
  }

  private slotOf({ keys }: View, frame: number, word: number): number {
    return Math.imul(keys[frame * WORDS + word] + word * 0x3c6ef372, 0x9e3779b1) >>> this.shift;
  }
}

/** The key of the other direction, in the other half of the picture. */
function checkOf({ keys }: View, frame: number, word: number): number {
  return keys[frame * WORDS + WORDS - 1 - word];
}

function isAlikeAtGlance(ours: View, theirs: View, frame: number, offset: number): boolean {
  let differing = 0;
  for (let at = frame * WORDS; at < (frame + 1) * WORDS; at++)
    differing += countBits(ours.keys[at] ^ theirs.keys[at + offset * WORDS]);
  return differing <= GLANCE;
}

/** Whether nearly all our clear slopes run the same way in theirs. */
function looksAlike(ours: View, theirs: View, frame: number, offset: number): boolean {
  const [rises, falls, theirFalls] = [ours.slopes("clearRises"), ours.slopes("clearFalls"), theirs.slopes("falls")];
  let [clear, same] = [0, 0];
  for (let at = frame * WORDS, other = at + offset * WORDS; at < (frame + 1) * WORDS; at++, other++) {
    clear += countBits(rises[at] | falls[at]);
    same += countBits((rises[at] & theirs.keys[other]) | (falls[at] & theirFalls[other]));
  }
  return clear < FEW_SLOPES ? isAlikeAtGlance(ours, theirs, frame, offset) : same >= LEAST_LOOK * clear;
}

/** The frames around this one, from the first to just past the last, that look the same in both. */
function alikeAround(ours: View, theirs: View, frame: number, offset: number): [number, number] {
  const [first, end] = [Math.max(0, -offset), Math.min(ours.frames, theirs.frames - offset)];
  // Fast action and cuts fall between frames.
  const isAlike = (at: number): boolean =>
    [0, -1, 1].some(
      (slip) =>
        at + offset + slip >= 0 && at + offset + slip < theirs.frames && looksAlike(ours, theirs, at, offset + slip),
    );
  const [from, last] = [-1, 1].map((way) => {
    let reached = frame;
    for (let at = frame + way; at >= first && at < end && Math.abs(at - reached) <= LONGEST_GAP + 1; at += way)
      if (isAlike(at)) reached = at;
    return reached;
  });
  return [from, last + 1];
}

/** How far the two pictures change in the same way, and from 0 to 1 how surely the stiller of them changes at all. */
function motionAt({ cells }: View, theirs: View, frame: number, offset: number): { cosine: number; weight: number } {
  let [both, here, there] = [0, 0, 0];
  for (let at = frame * CELLS, other = at + offset * CELLS; at < (frame + 1) * CELLS; at++, other++) {
    const change = bounded(cells[at] - cells[at - LAG * CELLS]);
    const theirChange = bounded(theirs.cells[other] - theirs.cells[other - LAG * CELLS]);
    both += change * theirChange;
    here += change * change;
    there += theirChange * theirChange;
  }
  const energy = Math.max(here, there) / CELLS;
  return { cosine: both && both / Math.sqrt(here * there), weight: energy < NOISE ? 0 : energy / (energy + NOISE) };
}

function bounded(change: number): number {
  return Math.max(-MOST_CHANGE, Math.min(MOST_CHANGE, change));
}

function isShared(ours: View, theirs: View, from: number, to: number, offset: number): boolean {
  const least = Math.min(LEAST_FRAMES, 0.9 * Math.min(ours.frames, theirs.frames));
  if (to - from < least) return false;
  // Sums up to each frame. Any part will do, since violent action or a subtitle may spoil the rest.
  const [agreement, weights] = [[0], [0]];
  const slips = [0, -1, 1].map((slip) => offset + slip);
  for (let frame = from + LAG; frame < to; frame++) {
    const [{ cosine, weight }] = slips
      .filter((near) => frame + near >= LAG && frame + near < theirs.frames)
      .map((near) => motionAt(ours, theirs, frame, near))
      .sort((a, b) => b.cosine - a.cosine);
    const end = weights.length;
    agreement.push(agreement[end - 1] + weight * cosine);
    weights.push(weights[end - 1] + weight);
    const isSame = (start: number): boolean =>
      agreement[end] - agreement[start] >=
      Math.max(LEAST_MOVING * least, LEAST_MOTION.stretch * (weights[end] - weights[start]));
    if (frame === to - 1 ? isSame(0) : end >= PART && isSame(end - PART)) return true;
  }
  return false;
}

function isExact({ cells }: View, theirs: View, from: number, to: number, offset: number): boolean {
  const lightAt = (at: number, slip: number): number =>
    theirs.cells[at + (offset + slip) * CELLS] ?? theirs.cells[at + offset * CELLS];
  // Our frame may fall anywhere between two of theirs.
  const fits = (at: number): boolean => {
    const near = [lightAt(at, -1), lightAt(at, 0), lightAt(at, 1)];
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
