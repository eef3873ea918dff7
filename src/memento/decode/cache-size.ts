export interface Memory {
  /** Bytes, once the weights are loaded. */
  free: number;
  /** Of the GPU, and the share of it to fill. Absent where the cache is in the machine's own memory. */
  gpu?: { total: number; utilization: number };
}

/** llama.cpp's own buffers for a batch. */
const GPU_RESERVE_BYTES = 2 ** 30;
/** A cell's column in a batch's attention mask. */
const MASK_BYTES_PER_CELL = 2048;
/** A CPU gains little from more sequences than fit in this, and the whole cache is zeroed at the start. */
const MOST_CPU_CELLS = 32_768;
/** A smaller cache would cut most responses off. It is better to fail to make one, and say so. */
const LEAST_CELLS = 4096;
const CELL_STEP = 256;

/** The cache to make when the user names no size. `useful` is the most that the sequences could ever hold. */
export function defaultCacheTokens(useful: number, bytesPerToken: number, { free, gpu }: Memory): number {
  const room = gpu ? free - (1 - gpu.utilization) * gpu.total - GPU_RESERVE_BYTES : free / 2;
  const fitting = Math.floor(room / (bytesPerToken + MASK_BYTES_PER_CELL) / CELL_STEP) * CELL_STEP;
  return Math.max(CELL_STEP, Math.min(Math.max(fitting, LEAST_CELLS), useful, gpu ? useful : MOST_CPU_CELLS));
}
