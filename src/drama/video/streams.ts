import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { structured } from "../../datasets/rows.js";
import { RowError } from "../../support/errors.js";
import { inputArgs, outputOf } from "./ffmpeg.js";

const seconds = z.coerce.number().optional().catch(undefined);
const word = z.string().default("");
const stream = z.object({
  index: z.number(),
  codec_type: z.string().optional(),
  codec_name: word,
  width: z.int().default(0),
  height: z.int().default(0),
  pix_fmt: word,
  color_range: word,
  color_space: word,
  color_transfer: word,
  color_primaries: word,
  field_order: word,
  sample_aspect_ratio: word,
  r_frame_rate: word,
  avg_frame_rate: word,
  start_time: seconds,
  duration: seconds,
  disposition: z.object({ attached_pic: z.number(), forced: z.number() }).optional(),
  tags: z.object({ language: z.string().optional(), title: z.string().optional() }).optional(),
  side_data_list: z.array(z.object({ rotation: z.number().optional(), dv_profile: z.number().optional() })).default([]),
});
const probed = z.object({ streams: z.array(stream), format: z.object({ start_time: seconds }) });

export type Stream = z.infer<typeof stream>;

const descriptions = new LRUCache<string, string>({ max: 256 });

/** What ffprobe prints of a file. It is asked once for as long as the file stays as it is. */
export async function describeFile(path: string, signal?: AbortSignal): Promise<string> {
  const file = await stat(path).catch(() => undefined);
  const key = JSON.stringify([resolve(path), file?.ino, file?.size, file?.ctimeMs]);
  const args = ["-of", "json", "-show_streams", "-show_format", ...inputArgs(path)];
  const json = descriptions.get(key) ?? (await outputOf("ffprobe", args, { signal })).toString();
  descriptions.set(key, json);
  return json;
}

export function readDescription(json: string): z.infer<typeof probed> {
  const { data } = probed.safeParse(structured(json));
  if (!data) throw new RowError("bad_video", "ffprobe did not describe it.");
  return data;
}

export async function streamOf(path: string, index: number, signal?: AbortSignal): Promise<Stream> {
  const found = readDescription(await describeFile(path, signal)).streams.find((one) => one.index === index);
  if (!found) throw new RowError("bad_video", "It changed while it was read.");
  return found;
}
