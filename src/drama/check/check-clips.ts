import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { ProgressMeter } from "../../jobs/output/progress.js";
import { type Fault, rowFaultOrThrow } from "../../support/errors.js";
import { clipFileName } from "../annotations/clip.js";
import { inspectClip } from "../clips/clip-file.js";
import { createOutdatedCheck } from "../clips/folder/outdated-clips.js";
import type { CheckSettings } from "./options.js";
import type { CheckedClip } from "./row-checker.js";

/** Decodes every frame of each clip's file. Returns each clip's fault, or undefined for a good clip. */
export async function checkClipFiles(
  clips: readonly CheckedClip[],
  folder: string,
  { threads, signal, onProgress }: CheckSettings,
): Promise<(Fault | undefined)[]> {
  const outdated = await createOutdatedCheck(folder);
  const meter = new ProgressMeter();
  meter.rowRead(1, clips.length);
  meter.inputEnded();
  return pLimit(threads).map(clips, async ({ videoId, span, clip }) => {
    const path = join(folder, clipFileName(videoId));
    const fault = existsSync(path)
      ? (outdated(videoId, clip) ?? (await inspectClip(path, span, signal).then(() => undefined, rowFaultOrThrow)))
      : { cause: "no_clip", message: "No such file. To get it: recapkit drama fetch" };
    meter.rowDone({ cause: fault?.cause });
    onProgress?.(meter.snapshot(null));
    return fault && { cause: fault.cause, message: `${path}: ${fault.message}` };
  });
}
