import { RowError } from "../../support/errors.js";
import type { Stream } from "./streams.js";
import type { Colours } from "./tone-map.js";

/** A video's colour encoding, interlacing and rotation. Missing tags are guessed as video players guess them. */
export interface PictureFormat {
  /** The YUV matrix, as ffmpeg's `scale` filter names it. */
  matrix: "bt601" | "bt709" | "bt2020" | "smpte240m" | "fcc" | "rgb";
  isFullRange: boolean;
  /** Set only if the colours need converting to SDR BT.709. */
  colours: Colours | undefined;
  /** Whether the values are linear light, with no gamma, as in a 3D render. */
  isLinear: boolean;
  /** Whether it is interlaced. With `possible`, only each frame's own flag can tell. */
  fields: "declared" | "possible" | undefined;
  /** Whether ffmpeg rotates it by 90 degrees before any filter. */
  isTurned: boolean;
  /** The size before rotation. */
  width: number;
  height: number;
}

const MATRICES: Record<string, PictureFormat["matrix"]> = {
  bt470bg: "bt601",
  smpte170m: "bt601",
  bt709: "bt709",
  bt2020nc: "bt2020",
  bt2020c: "bt2020",
  smpte240m: "smpte240m",
  fcc: "fcc",
};
const TRANSFERS: Record<string, Colours["transfer"]> = { smpte2084: "pq", "arib-std-b67": "hlg" };
/** The primaries of PAL and NTSC are too near BT.709's to tell apart. */
const GAMUTS: Record<string, Colours["gamut"]> = { bt2020: "bt2020", smpte431: "p3", smpte432: "p3", bt709: "bt709" };
/** Codecs whose frames may be interlaced though the header says not, as when a broadcast switches midway. */
const INTERLACEABLE_CODECS = ["h264", "mpeg2video", "mpeg4", "vc1", "dvvideo", "dnxhd", "prores", "ffv1", "mjpeg"];

export function readPictureFormat(stream: Stream): PictureFormat {
  const { width, height, pix_fmt, color_space, field_order, codec_name } = stream;
  const transfer = TRANSFERS[stream.color_transfer] ?? "sdr";
  const gamut = GAMUTS[stream.color_primaries] ?? (transfer === "sdr" ? "bt709" : "bt2020");
  const guess = gamut === "bt2020" ? "bt2020" : width >= 1280 || height > 576 ? "bt709" : "bt601";
  const isLinear = stream.color_transfer === "linear";
  const isRgb = /rgb|bgr|gbr|pal8/.test(pix_fmt);
  const mayBeInterlaced = INTERLACEABLE_CODECS.includes(codec_name) && !isRgb;
  const fields = /^[tb]{2}$/.test(field_order) ? "declared" : mayBeInterlaced ? "possible" : undefined;
  return {
    matrix: isRgb ? "rgb" : (MATRICES[color_space] ?? guess),
    isFullRange: stream.color_range === "pc" || pix_fmt.startsWith("yuvj"),
    colours: transfer === "sdr" && gamut === "bt709" && !isLinear ? undefined : { transfer, gamut },
    isLinear,
    fields: Math.min(width, height) < 8 ? undefined : fields,
    isTurned: stream.side_data_list.some(({ rotation = 0 }) => Math.abs(rotation) % 180 === 90),
    width,
    height,
  };
}

/** Throws a `RowError` for colours that ffmpeg would decode without complaint, and wrongly. */
export function requireKnownColours({ color_space, side_data_list }: Stream): void {
  const isDolby = side_data_list.some(({ dv_profile }) => dv_profile === 5);
  if (isDolby || /^(?:ycgco|ictcp|ipt|smpte2085)/.test(color_space))
    throw new RowError(
      "bad_video",
      `Its colours are stored as ${isDolby ? "Dolby Vision profile 5" : color_space}, which ffmpeg shows wrongly. Use an SDR, HDR10 or HLG copy.`,
    );
}
