import { sum } from "../../../support/numbers.js";
import { BLOCK } from "./blocks.js";
import { type Area, insideBars, type Picture } from "./picture.js";

/** Luma that moves by no more than this has stayed. */
const STILL = 3;
/** A wide picture in a vertical frame fills 32% of it. Subtitles fill less. */
const SMALLEST_WINDOW = 0.27;
/** The share of pixels that change: at least inside a window, and at most around it. */
const CHANGED = { inside: 0.65, around: 0.04 };

/** The part worth comparing: inside black bars, and inside a fixed surround such as a coloured band with a title. */
export function windowOf(before: Picture, after: Picture): Area {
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
  const down = liveBand(rows, columns.length);
  if (down) return { left, right, top: top + down.from, bottom: top + down.to };
  const across = liveBand(columns, rows.length);
  return across ? { top, bottom, left: left + across.from, right: left + across.to } : area;
}

/** `changes` counts the changed pixels in each line of `length` pixels. */
function liveBand(changes: Uint8Array, length: number): { from: number; to: number } | undefined {
  const isLive = (count: number): boolean => count > length / 2;
  const [from, to] = [changes.findIndex(isLive), changes.findLastIndex(isLive) + 1];
  const lines = to - from;
  if (from < 1 || to === changes.length || lines < Math.max(SMALLEST_WINDOW * changes.length, BLOCK)) return undefined;
  const inside = sum(changes.subarray(from, to));
  const around = sum(changes) - inside;
  const isFramed = around <= CHANGED.around * (changes.length - lines) * length;
  return isFramed && inside >= CHANGED.inside * lines * length ? { from, to } : undefined;
}
