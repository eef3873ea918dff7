import type { Split } from "./source-videos.js";

export interface Candidate {
  hash: string;
  /** Undefined for a video that has none yet. */
  split: Split | undefined;
  /** Whether it must keep its split. Any other follows a video that shows the same footage. */
  isSettled: boolean;
  /** Under another test share. */
  wasTest: boolean;
}

/**
 * A split for each video. Those that `links` join count as one. Of two or more, each split gets at least one, and a video
 * never changes its split when others are added.
 */
export function chooseSplits<Video extends Candidate>(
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
    groups.map((group) => [group, splitOf(group.filter(({ isSettled }) => isSettled)) ?? splitOf(group)]),
  );
  const [least, most] = [share > 0 ? 1 : 0, groups.length - (share < 1 ? 1 : 0)];
  const wanted = Math.min(most, Math.max(least, Math.round(share * groups.length)));
  const lacking = wanted - [...splits.values()].filter((split) => split === "test").length;
  const free = groups.filter((group) => !splits.get(group)).map((group) => ({ group, turn: turnOf(group) }));
  for (const { group } of free.sort((a, b) => (a.turn < b.turn ? -1 : 1)).slice(0, Math.max(0, lacking)))
    splits.set(group, "test");
  const chosen = (video: Video): Split | undefined =>
    video.isSettled ? video.split : splits.get(groupOf.get(video) ?? []);
  return new Map(videos.map((video) => [video, chosen(video) ?? "train"]));
}

function splitOf(videos: readonly Candidate[]): Split | undefined {
  return (["test", "train"] as const).find((name) => videos.some(({ split }) => split === name));
}

/** Videos join the test split in the order of their hashes, which no name or place changes. */
function turnOf(group: readonly Candidate[]): string {
  return group.map(({ hash, wasTest }) => `${wasTest ? 0 : 1}${hash}`).sort()[0];
}
