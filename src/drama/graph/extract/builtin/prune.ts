import { GRAPH_LIMITS } from "../../schema.js";
import type { Outline, OutlineEntity, OutlineEvent } from "../outline.js";

/** A thing that is handled only once is seldom named alike in a retelling, and its beat's sentence has it anyway. */
const LEAST_PROP_USES = 2;

/** Keeps the props that the story comes back to, and as many beats as a graph has room for. */
export function pruned(outline: Outline): Outline {
  const uses = new Map<string, number>();
  for (const { recipients } of outline.beats) for (const id of recipients) uses.set(id, (uses.get(id) ?? 0) + 1);
  const props = renumbered(
    outline.props.filter(({ id }) => (uses.get(id) ?? 0) >= LEAST_PROP_USES),
    "p",
  );
  const placed = new Set(outline.beats.flatMap(({ scenes }) => scenes));
  const scenes = renumbered(
    outline.scenes.filter(({ id }) => placed.has(id)),
    "s",
  );
  const kept = new Map([...renumbered(outline.characters, "c"), ...props, ...scenes]);
  const keptIds = (ids: readonly string[]): string[] => ids.flatMap((id) => kept.get(id)?.id ?? []);

  const holders = outline.holders
    .map(keptIds)
    .filter((pair): pair is [string, string] => pair.length === 2)
    .slice(0, GRAPH_LIMITS.nodes);
  const beats = outline.beats
    .slice(0, GRAPH_LIMITS.nodes - kept.size)
    .map((beat) => ({ ...beat, recipients: keptIds(beat.recipients), scenes: keptIds(beat.scenes) }));
  return {
    characters: outline.characters,
    props: [...props.values()],
    scenes: [...scenes.values()],
    holders,
    beats: withinEdges(beats, GRAPH_LIMITS.edges - holders.length),
  };
}

/** By former id. */
function renumbered(list: readonly OutlineEntity[], prefix: string): Map<string, OutlineEntity> {
  return new Map(list.map(({ id, name }, at) => [id, { id: `${prefix}${at + 1}`, name }]));
}

function withinEdges(beats: readonly OutlineEvent[], most: number): OutlineEvent[] {
  let edges = 0;
  return beats.filter(({ doers, recipients, scenes }) => {
    edges += 1 + doers.length + recipients.length + scenes.length;
    return edges <= most;
  });
}
