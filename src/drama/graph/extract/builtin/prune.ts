import { GRAPH_LIMITS } from "../../schema.js";
import type { Outline, OutlineEntity, OutlineEvent } from "../outline.js";

/** A prop (an object in the story) that is used once is dropped, since a paraphrase rarely gives it the same name. */
const MIN_PROP_USES = 2;

/** Drops rare props and unused scenes from a caption's outline, and truncates its events to fit the graph size limits. */
export function pruneOutline(outline: Outline): Outline {
  const uses = new Map<string, number>();
  for (const { targets } of outline.events) for (const id of targets) uses.set(id, (uses.get(id) ?? 0) + 1);
  const usedProps = outline.props.filter(({ id }) => (uses.get(id) ?? 0) >= MIN_PROP_USES);
  const sceneIds = new Set(outline.events.flatMap(({ scenes }) => scenes));
  const usedScenes = outline.scenes.filter(({ id }) => sceneIds.has(id));
  const [props, scenes] = [renumber(usedProps, "p"), renumber(usedScenes, "s")];
  const kept = new Map([...renumber(outline.characters, "c"), ...props, ...scenes]);
  const keptIds = (ids: readonly string[]): string[] => ids.flatMap((id) => kept.get(id)?.id ?? []);

  const holders = outline.holders
    .map(keptIds)
    .filter((pair): pair is [string, string] => pair.length === 2)
    .slice(0, GRAPH_LIMITS.nodes);
  const events = outline.events
    .slice(0, GRAPH_LIMITS.nodes - kept.size)
    .map((event) => ({ ...event, targets: keptIds(event.targets), scenes: keptIds(event.scenes) }));
  return {
    characters: outline.characters,
    props: [...props.values()],
    scenes: [...scenes.values()],
    holders,
    events: limitEdges(events, GRAPH_LIMITS.edges - holders.length),
  };
}

/** Gives entities consecutive ids. The map is keyed by their old ids. */
function renumber(list: readonly OutlineEntity[], prefix: string): Map<string, OutlineEntity> {
  return new Map(list.map(({ id, name }, at) => [id, { id: `${prefix}${at + 1}`, name }]));
}

function limitEdges(events: readonly OutlineEvent[], maxEdges: number): OutlineEvent[] {
  let edges = 0;
  return events.filter(({ agents, targets, scenes }) => {
    edges += 1 + agents.length + targets.length + scenes.length;
    return edges <= maxEdges;
  });
}
