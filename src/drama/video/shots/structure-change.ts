import { BLOCK, type Block, matchBlock, measureBlock, NOISE } from "./block-matching.js";
import { cameraShift, type Shift } from "./camera-motion.js";
import type { Area, Frame } from "./frame.js";

/** A block whose best match costs this much has no match. */
const MAX_MATCH_COST = 0.4;
/** The weight of a flat block that keeps its colour, which is weak evidence either way. */
const FLAT_WEIGHT = 0.25;
/** The differences, in levels, at which a change of colour starts to count and counts in full. */
const FLAT_SHIFT = [3, 20] as const;
const CHROMA_SHIFT = [10, 30] as const;
/** The same for brightness, as a share of the frame's contrast. */
const LUMA_SHIFT = [0.2, 0.8] as const;

/**
 * The share of a frame, from 0 to 1, that has no match in the frame before. Blocks are motion-compensated and compared
 * by correlation, so that neither motion nor a change of lighting counts for much.
 */
export function structureChange(before: Frame, after: Frame, area: Area): number {
  const { width } = after;
  const columns = blockStarts(area.left, area.right);
  const offsets: number[] = [];
  for (const y of blockStarts(area.top, area.bottom)) for (const x of columns) offsets.push(y * width + x);
  const oldBlocks = offsets.map((at) => measureBlock(before, at));
  const blocks = offsets.map((at) => measureBlock(after, at));
  const [oldLight, light] = [measureLighting(oldBlocks), measureLighting(blocks)];

  const lossFrom = (block: Block, old: Block, shift: Shift): number => {
    const fromX = (block.at % width) + shift[0];
    const fromY = Math.floor(block.at / width) + shift[1];
    const { x, y, cost } = matchBlock(before, after, block, area, fromX, fromY);
    if (cost >= MAX_MATCH_COST) return 1;
    // Any two smooth gradients correlate, so the match must also have the right brightness and chroma.
    const match = y * width + x === old.at ? old : measureBlock(before, y * width + x);
    const relit = light.mean + ((match.luma - oldLight.mean) * light.contrast) / oldLight.contrast;
    const lumaShift = Math.min(Math.abs(block.luma - match.luma), Math.abs(block.luma - relit)) / light.contrast;
    return Math.min(
      1,
      cost / MAX_MATCH_COST + ramp(lumaShift, LUMA_SHIFT) + ramp(chromaShift(match, block), CHROMA_SHIFT),
    );
  };

  let camera: Shift | undefined;
  let changed = 0;
  let totalWeight = 0;
  blocks.forEach((block, index) => {
    const old = oldBlocks[index];
    let loss = lossFrom(block, old, [0, 0]);
    if (loss > 0.5) {
      camera ??= cameraShift(before, after, area);
      if (camera[0] || camera[1]) loss = Math.min(loss, lossFrom(block, old, camera));
    }
    const variance = Math.max(old.variance, block.variance);
    const texture = variance / (variance + 4 * NOISE);
    const recolouring = ramp(Math.abs(block.luma - old.luma) + chromaShift(old, block), FLAT_SHIFT);
    changed += texture * loss + (1 - texture) * recolouring;
    totalWeight += texture + (1 - texture) * Math.max(FLAT_WEIGHT, recolouring);
  });
  return changed / totalWeight;
}

function ramp(value: number, range: readonly [number, number]): number {
  return Math.min(1, Math.max(0, value - range[0]) / (range[1] - range[0]));
}

function chromaShift(old: Block, block: Block): number {
  return Math.abs(block.cb - old.cb) + Math.abs(block.cr - old.cr);
}

function measureLighting(blocks: readonly Block[]): { mean: number; contrast: number } {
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
