import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Size } from "./frames.js";
import type { Picture } from "./picture.js";
import { lookupTable } from "./tone-map.js";

export interface Target extends Size {
  /** Of the result, as ffmpeg names them. Those of a JPEG, `yuvj420p`, have the full range. */
  pixels: string;
  matrix: "bt601" | "bt709";
  /** How to resize, where not by ffmpeg's default. */
  flags?: string;
}

const EXACTLY = "accurate_rnd+full_chroma_int+full_chroma_inp";
/** The lookup table is too coarse for the shadows of linear light. */
const ADD_GAMMA = "lutrgb=r=gammaval(1/2.4):g=gammaval(1/2.4):b=gammaval(1/2.4)";

/** Makes whole frames of interlaced ones. It must see every frame, at its full size. */
export function deinterlacing({ fields, isTurned, width, height }: Picture): string[] {
  if (!fields) return [];
  // A frame of another size would break the filter.
  const filters = [`scale=${width}:${height}`, `yadif=deint=${fields === "possible" ? "interlaced" : "all"}`];
  return isTurned ? ["transpose", ...filters, "transpose"] : filters;
}

/** Gives `use` the filters that resize a picture and keep its colours as a player shows them. */
export async function withResizing<Result>(
  picture: Picture,
  target: Target,
  use: (filters: string) => Promise<Result>,
): Promise<Result> {
  if (!picture.colours) return use(resizing(picture, target));
  const folder = await mkdtemp(join(tmpdir(), "recapkit-"));
  try {
    const table = join(folder, "colours.cube");
    await writeFile(table, lookupTable(picture.colours));
    return await use(resizing(picture, target, table));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function resizing({ matrix, isFullRange, isLinear }: Picture, target: Target, table?: string): string {
  const { width, height, pixels, flags } = target;
  const range = pixels === "yuvj420p" || pixels === "gray" ? "pc" : "tv";
  const scale = `scale=${width}:${height}`;
  const from = matrix === "rgb" ? "" : `:in_color_matrix=${matrix}:in_range=${isFullRange ? "pc" : "tv"}`;
  const to = `out_color_matrix=${target.matrix}:out_range=${range}`;
  if (!table && matrix === target.matrix)
    return `${scale}${flags ? `:flags=${flags}` : ""}${from}:${to},setsar=1,format=${pixels}`;
  // Through RGB, since ffmpeg's own change of matrix is coarse, and in some versions skipped.
  return [
    `${scale}:flags=${flags ?? "bicubic"}+${EXACTLY}${from},format=${table ? "gbrp16le" : "gbrp"}`,
    ...(isLinear ? [ADD_GAMMA] : []),
    ...(table ? [`lut3d=file=${escaped(table)}:interp=tetrahedral,sidedata=delete`] : []),
    `scale=flags=bicubic+${EXACTLY}:${to},setsar=1,format=${pixels}`,
  ].join(",");
}

/** Once as an option's value, and again as part of a graph. */
function escaped(path: string): string {
  return path.replace(/[\\':]/g, "\\$&").replace(/[\\'[\],;]/g, "\\$&");
}
