import { type ReactNode, useState } from "react";
import type { ShownGraph } from "../../kinds/drama/details.js";
import { underscoresToSpaces } from "../format.js";
import { Legend } from "../parts/charts.js";
import { withIndex } from "../parts/widgets.js";

const RELATION_LABELS: Record<string, string> = { AGENT_OF: "by", TARGET_OF: "to", LOCATED_IN: "at", HAS_PROP: "with" };

function relationLabel(relation: string): string {
  return Object.hasOwn(RELATION_LABELS, relation)
    ? RELATION_LABELS[relation]
    : underscoresToSpaces(relation).toLowerCase();
}

type EventLinksProps = { graph: ShownGraph; node: number; selected?: number };

/** Lists the characters, props and scenes that are linked to one event. */
export function EventLinks({ graph, node, selected }: EventLinksProps): ReactNode {
  const links = graph.edges.filter(
    ({ from, relation, to }) => relation !== "NEXT_EVENT" && (from === node || to === node),
  );
  if (links.length === 0) return null;
  return (
    <div className="row small">
      {withIndex(links).map(([at, { from, relation, to }]) => {
        const other = from === node ? to : from;
        return (
          <span key={at} className={`node ${graph.nodes[other].kind}${other === selected ? " chosen" : ""}`}>
            <i>{relationLabel(relation)}</i> {graph.nodes[other].text}
          </span>
        );
      })}
    </div>
  );
}

/** Shows a graph's characters, props and scenes, then its timeline. Selecting a node highlights its events. */
export function GraphView({ graph }: { graph: ShownGraph }): ReactNode {
  const [selected, setSelected] = useState<number>();
  const { nodes, edges } = graph;
  const [events, entities] = [true, false].map((isEvent) =>
    withIndex(nodes).filter(([, { kind }]) => (kind === "event") === isEvent),
  );
  const isLinked = (a: number, b: number): boolean =>
    edges.some(({ from, to }) => (from === a && to === b) || (from === b && to === a));
  const entityLinks = edges
    .filter(({ from, to }) => nodes[from].kind !== "event" && nodes[to].kind !== "event")
    .map(({ from, relation, to }) => `${nodes[from].text} ${relationLabel(relation)} ${nodes[to].text}`);
  return (
    <div className="stack">
      <div className="row">
        {entities.map(([node, { kind, text }]) => (
          <button
            key={node}
            type="button"
            className={`node ${kind}`}
            aria-pressed={node === selected}
            aria-label={`${text}, ${kind}`}
            onClick={() => setSelected(node === selected ? undefined : node)}
          >
            {text}
          </button>
        ))}
      </div>
      <Legend entries={{ Character: "character", Prop: "prop", Scene: "scene" }} />
      {events.length === 0 && <p className="muted">The graph has no events.</p>}
      <ol className="timeline">
        {events.map(([node, { text }], at) => {
          const next = edges.flatMap(({ from, relation, to }) =>
            relation === "NEXT_EVENT" && from === node ? to : [],
          );
          const jumpTargets = next
            .filter((to) => to !== node + 1 && nodes[to].kind === "event")
            .map((to) => to - entities.length + 1);
          const classes = [
            next.includes(node + 1) && "has-next",
            selected !== undefined && !isLinked(node, selected) && "faded",
          ];
          return (
            <li key={node} className={classes.filter(Boolean).join(" ")}>
              <span className="event-number">{at + 1}</span>
              <div>
                <p>
                  {text}{" "}
                  {jumpTargets.length > 0 && <span className="muted small">leads to {jumpTargets.join(", ")}</span>}
                </p>
                <EventLinks graph={graph} node={node} selected={selected} />
              </div>
            </li>
          );
        })}
      </ol>
      {entityLinks.length > 0 && <p className="muted small">{entityLinks.join("; ")}.</p>}
    </div>
  );
}
