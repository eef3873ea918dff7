import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { RowError } from "../../support/errors.js";
import { clock } from "../annotations/times.js";
import { cutClip, type Encoding, frameCount, type Span } from "../video/cut.js";
import { type Fingerprint, fingerprintOf } from "../video/fingerprint/fingerprint.js";
import { FootageReader } from "../video/fingerprint/footage.js";
import { probeVideo, quotient, type Video } from "../video/probe.js";

/** Published times are whole seconds, so the last clip of an upload may end up to one after the upload does. */
const SHORTFALL = 1;
/** Other tools' cuts run over by a few frames. */
const EXCESS = 0.25;

async function decoded(clip: Video, signal?: AbortSignal): Promise<Fingerprint> {
  // Cached now, so that comparing the splits need not decode the clip again.
  const footage = new FootageReader();
  const { fingerprint, seconds, complaint } = await fingerprintOf(clip, signal, footage.add);
  if (complaint) throw new RowError("bad_video", `It is damaged (${complaint}).`);
  if (seconds < clip.duration - EXCESS) throw new RowError("bad_video", `Only ${seconds} s of it decodes.`);
  await footage.end(clip.path);
  return fingerprint;
}

/** Decodes a clip from any source, and throws a `RowError` unless it is whole and as long as `span`, where that is known. */
export async function inspectClip(path: string, span: Span | undefined, signal?: AbortSignal): Promise<Fingerprint> {
  const clip = await probeVideo(path, signal);
  const wanted = span ? span.end - span.start : clip.duration;
  if (clip.duration > wanted + EXCESS || clip.duration < wanted - SHORTFALL - 1 / quotient(clip.rate))
    throw wrongLength(clip.duration, wanted);
  return decoded(clip, signal);
}

/** Cuts a span into `scratch`, and proves that every frame of it is there. The caller gives the file its name. */
export async function cutVerified(
  video: Video,
  span: Span,
  { scratch, ...encoding }: Encoding & { scratch: string },
): Promise<{ path: string; fingerprint: Fingerprint }> {
  if (span.end > video.duration + SHORTFALL || span.start >= video.duration)
    throw new RowError("past_end", `It ends at ${clock(span.end)}, but its video ends at ${clock(video.duration)}.`);
  const { signal } = encoding;
  const there = { start: span.start, end: Math.min(span.end, video.duration) };
  const path = join(scratch, `${randomUUID()}.partial`);
  try {
    await cutClip(video, there, path, encoding);
    const clip = await probeVideo(path, signal);
    const frames = Math.round(clip.duration * quotient(video.rate));
    if (Math.abs(frames - frameCount(video, there)) > 1) throw wrongLength(clip.duration, there.end - there.start);
    return { path, fingerprint: await decoded(clip, signal) };
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

function wrongLength(found: number, wanted: number): RowError {
  return new RowError("wrong_length", `It lasts ${found.toFixed(2)} s, where its times give ${wanted.toFixed(2)} s.`);
}
