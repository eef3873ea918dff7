import { existsSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { writeAtomically } from "../../support/files.js";
import type { Span } from "../video/cut.js";
import type { SplitState } from "./choose-splits.js";
import type { EarlierBuild } from "./earlier-build.js";

/** A video that the dataset was ever built from. It stays on record, so it keeps its train or test split if added again. */
export interface KnownVideo extends SplitState {
  /** Its file name when it was first seen, without the extension. Its clips are named after this. */
  name: string;
  url: string;
  /** Its last known path, relative to the output folder. */
  path?: string;
  /** The time spans that also appear in a video of the other split. No clips are made from them. */
  elsewhere: Span[];
}

/** `videos-v1.json` in the folder's state. */
export interface VideoState {
  testShare: number;
  videos: KnownVideo[];
  /** Clips that a stopped run wrote ahead of an unfinished one. Resuming rebalances their answer letters and stages. */
  outOfTurn: string[];
}

const STATE_FILE = join(STATE_FOLDER, "videos-v1.json");

export function newVideo(hash: string, url: string): KnownVideo {
  return { hash, url, name: parse(url).name, split: undefined, isSettled: false, wasTest: false, elsewhere: [] };
}

/** Reads the stored videos. The last build's report overrides them, and is the only record in a version 0.1.0 folder. */
export function readVideoState(out: string, { report, clips }: EarlierBuild, testShare: number): VideoState {
  const path = join(out, STATE_FILE);
  const stored: VideoState | undefined = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  const videos = new Map(stored?.videos.map((video) => [video.hash, video]));
  if (stored?.testShare !== testShare)
    for (const video of videos.values())
      Object.assign(video, { wasTest: video.split === "test", split: undefined, isSettled: false, elsewhere: [] });
  for (const { hash, url, split } of report?.videos ?? []) {
    const video = videos.get(hash) ?? newVideo(hash, url);
    videos.set(hash, video);
    if (report?.settings.test_share !== testShare) video.wasTest ||= split === "test";
    else if (clips.get(hash)?.length) Object.assign(video, { split, isSettled: true });
    else video.split ??= split;
  }
  return { testShare, videos: [...videos.values()], outOfTurn: stored?.outOfTurn ?? [] };
}

export function writeVideoState(out: string, state: VideoState): void {
  writeAtomically(join(out, STATE_FILE), JSON.stringify(state));
}
