import { freemem } from "node:os";

export interface Memory {
  /** Free bytes after the weights are loaded. */
  free: number;
  /** The GPU's total bytes and the share of them to fill. Absent when the cache is in system memory. */
  gpu?: { total: number; utilization: number };
}

/** Left free for llama.cpp's compute buffers. */
const GPU_RESERVE_BYTES = 2 ** 30;
/** Each cache cell (one token's keys and values) also adds a column to a batch's attention mask. */
const MASK_BYTES_PER_CELL = 2048;
/** A larger cache gains a CPU little, and slows start-up, when the whole cache is zeroed. */
const MAX_CPU_CELLS = 32_768;
/** A smaller cache would cut off most responses, so failing to allocate this many is the better outcome. */
const MIN_CELLS = 4096;
const CELL_STEP = 256;

/** Chooses the cache size when the user gives none. `maxNeeded` is the most tokens that all sequences could hold. */
export function defaultCacheTokens(maxNeeded: number, bytesPerToken: number, { free, gpu }: Memory): number {
  const availableBytes = gpu ? free - (1 - gpu.utilization) * gpu.total - GPU_RESERVE_BYTES : free / 2;
  const fitting = Math.floor(availableBytes / (bytesPerToken + MASK_BYTES_PER_CELL) / CELL_STEP) * CELL_STEP;
  return Math.max(CELL_STEP, Math.min(Math.max(fitting, MIN_CELLS), maxNeeded, gpu ? maxNeeded : MAX_CPU_CELLS));
}

/** `process.availableMemory` is avoided: in a container it counts the page cache, full of the weights, as taken. */
export function freeMemory(): number {
  return Math.min(freemem(), process.constrainedMemory() || freemem());
}
