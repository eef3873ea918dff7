import { BLOCK, type Block, bestFit, blockOf, NOISE } from "./blocks.js";
import { cameraShift, type Shift } from "./motion.js";
import type { Area, Picture } from "./picture.js";

/** A block that fits this badly is another picture. */
const NO_FIT = 0.4;
/** A block that stays plain says little either way. */
const PLAIN_WEIGHT = 0.25;
/** The shifts in level at which a plain block starts to count as changed, and counts in full. */
const RECOLOURING = { from: 3, to: 20 };

/**
 * The share of the picture, from 0 to 1, that cannot be found in the one before. Blocks are followed as they move, and
 * are compared by correlation, so that neither motion nor light counts for much.
 */
export function layoutChange(before: Picture, after: Picture, area: Area): number {
  let camera: Shift | undefined;
  let [changed, whole] = [0, 0];
  for (const y of blockStarts(area.top, area.bottom))
    for (const x of blockStarts(area.left, area.right)) {
      const at = y * after.width + x;
      const old = blockOf(before, at);
      const block = blockOf(after, at);
      let misfit = bestFit(before, after, block, area, x, y);
      if (misfit > NO_FIT / 2) {
        camera ??= cameraShift(before, after, area);
        if (camera[0] || camera[1])
          misfit = Math.min(misfit, bestFit(before, after, block, area, x + camera[0], y + camera[1]));
      }
      const variance = Math.max(old.variance, block.variance);
      const texture = variance / (variance + 4 * NOISE);
      const recolouring = recolouringOf(old, block);
      changed += texture * Math.min(1, misfit / NO_FIT) + (1 - texture) * recolouring;
      whole += texture + (1 - texture) * Math.max(PLAIN_WEIGHT, recolouring);
    }
  return changed / whole;
}

function recolouringOf(old: Block, block: Block): number {
  const shift = Math.abs(block.luma - old.luma) + Math.abs(block.blue - old.blue) + Math.abs(block.red - old.red);
  return Math.min(1, Math.max(0, shift - RECOLOURING.from) / (RECOLOURING.to - RECOLOURING.from));
}

function blockStarts(from: number, to: number): number[] {
  const count = Math.max(2, Math.round((to - from) / BLOCK));
  const starts: number[] = [];
  for (let index = 0; index < count; index++)
    starts.push(from + Math.round((index * (to - from - BLOCK)) / (count - 1)));
  return starts;
}
