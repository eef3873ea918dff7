import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { parseIfJson } from "../../datasets/rows.js";
import { RowError } from "../../support/errors.js";
import { captureOutput, inputArgs } from "./ffmpeg.js";

const seconds = z.coerce.number().optional().catch(undefined);
const text = z.string().default("");
const stream = z.object({
  index: z.number(),
  codec_type: z.string().optional(),
  codec_name: text,
  width: z.int().default(0),
  height: z.int().default(0),
  pix_fmt: text,
  color_range: text,
  color_space: text,
  color_transfer: text,
  color_primaries: text,
  field_order: text,
  sample_aspect_ratio: text,
  r_frame_rate: text,
  avg_frame_rate: text,
  start_time: seconds,
  duration: seconds,
  disposition: z.object({ attached_pic: z.number(), forced: z.number() }).optional(),
  tags: z.object({ language: z.string().optional(), title: z.string().optional() }).optional(),
  side_data_list: z.array(z.object({ rotation: z.number().optional(), dv_profile: z.number().optional() })).default([]),
});
const probeSchema = z.object({ streams: z.array(stream), format: z.object({ start_time: seconds }) });

export type Stream = z.infer<typeof stream>;

const descriptions = new LRUCache<string, string>({ max: 256 });

/** Returns ffprobe's JSON for a file. It is cached until the file changes. */
export async function describeFile(path: string, signal?: AbortSignal): Promise<string> {
  const file = await stat(path).catch(() => undefined);
  const key = JSON.stringify([resolve(path), file?.ino, file?.size, file?.ctimeMs]);
  const args = ["-of", "json", "-show_streams", "-show_format", ...inputArgs(path)];
  const json = descriptions.get(key) ?? (await captureOutput("ffprobe", args, { signal })).toString();
  descriptions.set(key, json);
  return json;
}

export function parseProbeOutput(json: string): z.infer<typeof probeSchema> {
  const { data } = probeSchema.safeParse(parseIfJson(json));
  if (!data) throw new RowError("bad_video", "ffprobe did not describe it.");
  return data;
}

export async function probeStreams(path: string, signal?: AbortSignal): Promise<Stream[]> {
  return parseProbeOutput(await describeFile(path, signal)).streams;
}
