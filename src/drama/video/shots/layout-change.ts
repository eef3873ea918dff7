import { BLOCK, type Block, bestFit, blockOf, NOISE } from "./blocks.js";
import { cameraShift, type Shift } from "./motion.js";
import type { Area, Picture } from "./picture.js";

/** A block that fits this badly is another picture. */
const NO_FIT = 0.4;
/** A block that stays plain says little either way. */
const PLAIN_WEIGHT = 0.25;
/** Where a difference starts to count, and where it counts in full. In levels. */
const PLAIN_SHIFT = [3, 20] as const;
const TINT_SHIFT = [10, 30] as const;
/** Likewise, as a share of the picture's contrast. */
const SHADE_SHIFT = [0.2, 0.8] as const;

/**
 * The share of the picture, from 0 to 1, that cannot be found in the one before. Blocks are followed as they move, and
 * are compared by correlation, so that neither motion nor light counts for much.
 */
export function layoutChange(before: Picture, after: Picture, area: Area): number {
  const { width } = after;
  const columns = blockStarts(area.left, area.right);
  const places: number[] = [];
  for (const y of blockStarts(area.top, area.bottom)) for (const x of columns) places.push(y * width + x);
  const olds = places.map((at) => blockOf(before, at));
  const blocks = places.map((at) => blockOf(after, at));
  const [oldLight, light] = [lightOf(olds), lightOf(blocks)];

  const lossFrom = (block: Block, old: Block, shift: Shift): number => {
    const fromX = (block.at % width) + shift[0];
    const fromY = Math.floor(block.at / width) + shift[1];
    const { x, y, misfit } = bestFit(before, after, block, area, fromX, fromY);
    if (misfit >= NO_FIT) return 1;
    // Any two smooth slopes correlate, so the match must also have the right shade and tint.
    const match = y * width + x === old.at ? old : blockOf(before, y * width + x);
    const relit = light.mean + ((match.luma - oldLight.mean) * light.contrast) / oldLight.contrast;
    const shade = Math.min(Math.abs(block.luma - match.luma), Math.abs(block.luma - relit)) / light.contrast;
    return Math.min(1, misfit / NO_FIT + ramp(shade, SHADE_SHIFT) + ramp(tintShift(match, block), TINT_SHIFT));
  };

  let camera: Shift | undefined;
  let changed = 0;
  let whole = 0;
  blocks.forEach((block, index) => {
    const old = olds[index];
    let loss = lossFrom(block, old, [0, 0]);
    if (loss > 0.5) {
      camera ??= cameraShift(before, after, area);
      if (camera[0] || camera[1]) loss = Math.min(loss, lossFrom(block, old, camera));
    }
    const variance = Math.max(old.variance, block.variance);
    const texture = variance / (variance + 4 * NOISE);
    const recolouring = ramp(Math.abs(block.luma - old.luma) + tintShift(old, block), PLAIN_SHIFT);
    changed += texture * loss + (1 - texture) * recolouring;
    whole += texture + (1 - texture) * Math.max(PLAIN_WEIGHT, recolouring);
  });
  return changed / whole;
}

function ramp(value: number, range: readonly [number, number]): number {
  return Math.min(1, Math.max(0, value - range[0]) / (range[1] - range[0]));
}

function tintShift(old: Block, block: Block): number {
  return Math.abs(block.blue - old.blue) + Math.abs(block.red - old.red);
}

function lightOf(blocks: readonly Block[]): { mean: number; contrast: number } {
  const mean = blocks.reduce((total, { luma }) => total + luma, 0) / blocks.length;
  const squares = blocks.reduce((total, { luma, variance }) => total + variance + (luma - mean) ** 2, 0);
  return { mean, contrast: Math.sqrt(squares / blocks.length + NOISE) };
}

function blockStarts(from: number, to: number): number[] {
  const count = Math.max(2, Math.round((to - from) / BLOCK));
  const starts: number[] = [];
  for (let index = 0; index < count; index++)
    starts.push(from + Math.round((index * (to - from - BLOCK)) / (count - 1)));
  return starts;
}
