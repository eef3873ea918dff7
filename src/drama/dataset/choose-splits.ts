import type { Split } from "./source-videos.js";

/** What decides whether a video goes in train or test. It is saved to disk, so its keys must not change. */
export interface SplitState {
  hash: string;
  /** Undefined if the video has no split yet. */
  split: Split | undefined;
  /** Whether its split is final. If not, it joins the split of any video that shows the same footage. */
  isSettled: boolean;
  /** Whether it was a test video under an earlier `--test-share`. */
  wasTest: boolean;
}

/**
 * Chooses each video's split, with about `share` of them in test. `links` pairs duplicates, which stay in one
 * group. With two or more groups, each split gets at least one. Adding videos never changes a final split.
 */
export function chooseSplits<Video extends SplitState>(
  videos: readonly Video[],
  links: readonly [Video, Video][],
  share: number,
): Map<Video, Split> {
  const groupOf = new Map(videos.map((video) => [video, [video]]));
  for (const pair of links) {
    const [small, large] = pair.map((video) => groupOf.get(video) ?? []).sort((a, b) => a.length - b.length);
    if (small === large) continue;
    for (const video of small) groupOf.set(video, large);
    large.push(...small);
  }
  const groups = [...new Set(groupOf.values())];
  const splits = new Map(
    groups.map((group) => [group, existingSplit(group.filter(({ isSettled }) => isSettled)) ?? existingSplit(group)]),
  );
  const [least, most] = [share > 0 ? 1 : 0, groups.length - (share < 1 ? 1 : 0)];
  const wanted = Math.min(most, Math.max(least, Math.round(share * groups.length)));
  const shortfall = wanted - [...splits.values()].filter((split) => split === "test").length;
  const unassigned = groups.flatMap((group) => (splits.get(group) ? [] : { group, priority: testPriority(group) }));
  unassigned.sort((a, b) => (a.priority < b.priority ? -1 : 1));
  for (const { group } of unassigned.slice(0, Math.max(0, shortfall))) splits.set(group, "test");
  const chosen = (video: Video): Split | undefined =>
    video.isSettled ? video.split : splits.get(groupOf.get(video) ?? []);
  return new Map(videos.map((video) => [video, chosen(video) ?? "train"]));
}

function existingSplit(videos: readonly SplitState[]): Split | undefined {
  return (["test", "train"] as const).find((name) => videos.some(({ split }) => split === name));
}

/** Former test videos join the test split first, then others in hash order, which renaming does not change. */
function testPriority(group: readonly SplitState[]): string {
  return group.map(({ hash, wasTest }) => `${wasTest ? 0 : 1}${hash}`).sort()[0];
}
