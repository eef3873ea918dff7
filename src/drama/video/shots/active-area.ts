import { sum } from "../../../support/numbers.js";
import { BLOCK } from "./block-matching.js";
import { type Area, type Frame, insideBars } from "./frame.js";

/** A pixel whose luma changes by no more than this is static. */
const STILL = 3;
/** A wide picture in a vertical frame fills 32% of it. Subtitles fill less. */
const MIN_ACTIVE_SHARE = 0.27;
/** The share of pixels that change: the least inside an active area, and the most around it. */
const CHANGED = { inside: 0.65, around: 0.04 };

/** The area to compare: inside black bars, and inside any static border, such as a coloured band with a title. */
export function findActiveArea(before: Frame, after: Frame): Area {
  const area = insideBars(before, after);
  const { left, top, right, bottom } = area;
  const { luma, width } = after;
  const old = before.luma;
  const rows = new Uint8Array(bottom - top);
  const columns = new Uint8Array(right - left);
  for (let y = top; y < bottom; y++)
    for (let x = left; x < right; x++) {
      if (Math.abs(luma[y * width + x] - old[y * width + x]) <= STILL) continue;
      rows[y - top]++;
      columns[x - left]++;
    }
  const down = findActiveBand(rows, columns.length);
  if (down) return { left, right, top: top + down.from, bottom: top + down.to };
  const across = findActiveBand(columns, rows.length);
  return across ? { top, bottom, left: left + across.from, right: left + across.to } : area;
}

/** Finds a band of changing lines between static ones. `changes` counts the changed pixels in each line. */
function findActiveBand(changes: Uint8Array, length: number): { from: number; to: number } | undefined {
  const isActive = (count: number): boolean => count > length / 2;
  const [from, to] = [changes.findIndex(isActive), changes.findLastIndex(isActive) + 1];
  const lines = to - from;
  if (from < 1 || to === changes.length || lines < Math.max(MIN_ACTIVE_SHARE * changes.length, BLOCK)) return undefined;
  const inside = sum(changes.subarray(from, to));
  const around = sum(changes) - inside;
  const isFramed = around <= CHANGED.around * (changes.length - lines) * length;
  return isFramed && inside >= CHANGED.inside * lines * length ? { from, to } : undefined;
}
