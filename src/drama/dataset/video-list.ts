import { plural } from "../../support/text.js";
import { canBeKept, type EarlierBuild } from "./earlier-build.js";
import { type Remembered, readRemembered, writeRemembered } from "./known-videos.js";
import type { DatasetClip } from "./layout.js";
import { type Listed, listVideos } from "./list-videos.js";
import type { BuildSettings } from "./options.js";
import type { DramaBuildReport } from "./report.js";
import { settleSplits } from "./settle-splits.js";
import type { Probed } from "./source-videos.js";

/** A build's videos, with their splits and the clips that the folder has of them. The plan and the fold share it. */
export class VideoList {
  readonly listed: Listed[];
  private readonly remembered: Remembered;
  /** Each planned clip's turn among all clips, and its video's among the videos. */
  private readonly turns = new Map<string, { clip: number; video: number }>();
  private removed: string[];

  /** An estimate neither decodes nor writes. */
  constructor(
    probed: readonly Probed[],
    readonly earlier: EarlierBuild,
    shaping: Record<string, unknown>,
    private readonly settings: BuildSettings,
    private readonly isEstimate: boolean,
  ) {
    const { out, testShare, limit = Number.POSITIVE_INFINITY } = settings;
    this.remembered = readRemembered(out, earlier, testShare);
    const { videos } = this.remembered;
    const isLower = [...earlier.clips.values()].flat().length > limit;
    const clips = canBeKept(earlier.report, shaping) && !isLower ? earlier.clips : new Map<string, DatasetClip[]>();
    this.listed = listVideos(probed, videos, clips, settings);
    const here = new Set(this.listed.flatMap(({ source, earlier }) => [source?.known, earlier?.known]));
    const gone = videos.filter((video) => !here.has(video));
    // Should one come back, it must be compared with those that came meanwhile.
    for (const video of gone) video.isSettled = false;
    this.removed = gone.filter(({ hash }) => earlier.clips.get(hash)?.length).map(({ url }) => url);
  }

  get outOfTurn(): readonly string[] {
    return this.remembered.outOfTurn;
  }

  /** Those that stay unless this run makes them again. */
  get earlierClips(): DatasetClip[] {
    return this.listed.flatMap(({ earlier }) => earlier?.clips ?? []);
  }

  /** As the report lists them. A file stands for its earlier video until its clips are replaced. */
  get videos(): DramaBuildReport["videos"] {
    return this.listed.flatMap(({ url, source, earlier }) => {
      const { hash, split } = earlier?.known ?? source?.known ?? {};
      return hash && split ? [{ url, hash, split }] : [];
    });
  }

  /** Fixes the split of the video at `index`, and of as many new ones after it as `seconds` reach. */
  async settle(index: number, seconds: number, signal: AbortSignal): Promise<void> {
    if (this.isEstimate || this.listed[index].source?.known.isSettled !== false) return;
    let left = seconds;
    const batch = this.listed.slice(index).filter(({ source }, at) => {
      if (!source || source.known.isSettled || (at > 0 && left <= 0)) return false;
      left -= source.video.duration;
      return true;
    });
    await settleSplits(batch, this.listed, this.settings, signal);
    this.save();
  }

  /** Notes the clips that a video now has. Its other earlier clips go, and it gives their number. */
  planned(index: number, ids: ReadonlySet<string>): number {
    const one = this.listed[index];
    const before = one.earlier?.clips ?? [];
    const clips = before.filter(({ id }) => ids.has(id));
    one.earlier = one.earlier && clips.length > 0 ? { ...one.earlier, clips } : undefined;
    return before.length - clips.length;
  }

  /** A plan may run several times, and gives the same turns. */
  giveTurn(id: string, video: number): void {
    if (!this.turns.has(id)) this.turns.set(id, { clip: this.turns.size, video });
  }

  turnOf(id: string): { clip: number; video: number } {
    return this.turns.get(id) as { clip: number; video: number };
  }

  /** Only while the folder is locked, and has taken this run's settings. */
  save(outOfTurn = this.remembered.outOfTurn): void {
    if (this.isEstimate) return;
    const [first, count] = [this.removed[0], this.removed.length];
    if (first) this.settings.onNotice?.(`The rows of ${plural(count, "video")}, such as ${first}, are not made again.`);
    this.removed = [];
    writeRemembered(this.settings.out, { ...this.remembered, outOfTurn });
  }
}
