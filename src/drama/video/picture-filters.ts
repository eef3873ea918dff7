import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { PictureFormat } from "./picture-format.js";
import { lookupTable } from "./tone-map.js";

export interface OutputFormat extends Pick<PictureFormat, "width" | "height"> {
  /** The output's pixel format, as ffmpeg names it. JPEG's `yuvj420p` is full range. */
  pixels: string;
  matrix: "bt601" | "bt709";
  /** The scaling algorithm, if not ffmpeg's default. */
  flags?: string;
}

const ACCURATE_FLAGS = "accurate_rnd+full_chroma_int+full_chroma_inp";
/** Linear light is gamma-encoded first, since the lookup table is too coarse for its shadows. */
const ADD_GAMMA = "lutrgb=r=gammaval(1/2.4):g=gammaval(1/2.4):b=gammaval(1/2.4)";

/** The deinterlacing filters, if any. They must come before any filter that drops or scales frames. */
export function deinterlaceFilters({ fields, isTurned, width, height }: PictureFormat): string[] {
  // `fields` is set for interlaced video: "declared" by the header, or only "possible". `isTurned` means rotated 90°.
  if (!fields) return [];
  // A frame of another size would break the filter.
  const filters = [`scale=${width}:${height}`, `yadif=deint=${fields === "possible" ? "interlaced" : "all"}`];
  return isTurned ? ["transpose", ...filters, "transpose"] : filters;
}

/** Calls `use` with filters that resize and convert colours. They may name a temporary tone-mapping table. */
export async function withResizeFilters<Result>(
  picture: PictureFormat,
  target: OutputFormat,
  use: (filters: string) => Promise<Result>,
): Promise<Result> {
  if (!picture.colours) return use(resizeFilters(picture, target));
  const folder = await mkdtemp(join(tmpdir(), "recapkit-"));
  try {
    const table = join(folder, "colours.cube");
    await writeFile(table, lookupTable(picture.colours));
    return await use(resizeFilters(picture, target, table));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function resizeFilters({ matrix, isFullRange, isLinear }: PictureFormat, target: OutputFormat, table?: string): string {
  const { width, height, pixels, flags } = target;
  const range = pixels === "yuvj420p" || pixels === "gray" ? "pc" : "tv";
  const scale = `scale=${width}:${height}`;
  const from = matrix === "rgb" ? "" : `:in_color_matrix=${matrix}:in_range=${isFullRange ? "pc" : "tv"}`;
  const to = `out_color_matrix=${target.matrix}:out_range=${range}`;
  if (!table && matrix === target.matrix)
    return `${scale}${flags ? `:flags=${flags}` : ""}${from}:${to},setsar=1,format=${pixels}`;
  // The conversion goes through RGB, since ffmpeg's direct change of matrix is coarse, and some versions skip it.
  return [
    `${scale}:flags=${flags ?? "bicubic"}+${ACCURATE_FLAGS}${from},format=${table ? "gbrp16le" : "gbrp"}`,
    ...(isLinear ? [ADD_GAMMA] : []),
    ...(table ? [`lut3d=file=${escapeFilterPath(table)}:interp=tetrahedral,sidedata=delete`] : []),
    `scale=flags=bicubic+${ACCURATE_FLAGS}:${to},setsar=1,format=${pixels}`,
  ].join(",");
}

/** Escapes a path twice: as a filter option's value, and as part of a filter graph. */
function escapeFilterPath(path: string): string {
  return path.replace(/[\\':]/g, "\\$&").replace(/[\\'[\],;]/g, "\\$&");
}
