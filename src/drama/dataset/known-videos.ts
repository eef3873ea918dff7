import { existsSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { writeWhole } from "../../support/files.js";
import type { Span } from "../video/cut.js";
import type { Candidate } from "./choose-splits.js";
import type { EarlierBuild } from "./earlier-build.js";

/** A video that a folder has ever had. It is never forgotten, so one that comes back has its old split. */
export interface KnownVideo extends Candidate {
  /** Of its file when it first came, less the extension. Its clips are named after it. */
  name: string;
  url: string;
  /** Where it last was, from the output folder. */
  path?: string;
  /** The stretches that the other split shows. They get no clips. */
  elsewhere: Span[];
}

/** `videos-v1.json` in the folder's state. */
export interface Remembered {
  testShare: number;
  videos: KnownVideo[];
  /** Clips that a stopped run wrote after a gap. Their letters and stages are dealt again once it is filled. */
  outOfTurn: string[];
}

const pathOf = (out: string): string => join(out, STATE_FOLDER, "videos-v1.json");

export function newVideo(hash: string, url: string): KnownVideo {
  return { hash, url, name: parse(url).name, split: undefined, isSettled: false, wasTest: false, elsewhere: [] };
}

/** The folder's rows have the last word, and are all that a folder of the first release has. */
export function readRemembered(out: string, { report, clips }: EarlierBuild, testShare: number): Remembered {
  const stored: Remembered | undefined = existsSync(pathOf(out))
    ? JSON.parse(readFileSync(pathOf(out), "utf8"))
    : undefined;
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

export function writeRemembered(out: string, remembered: Remembered): void {
  writeWhole(pathOf(out), JSON.stringify(remembered));
}
