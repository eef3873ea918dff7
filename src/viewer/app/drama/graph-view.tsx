import { type ReactNode, useState } from "react";
import type { ShownGraph } from "../../kinds/drama/details.js";
import { Legend } from "../parts/charts.js";
import { numbered } from "../parts/small.js";
import { spaced } from "../words.js";

const ROLES: Record<string, string> = { AGENT_OF: "by", TARGET_OF: "to", LOCATED_IN: "at", HAS_PROP: "with" };

function roleOf(relation: string): string {
  return Object.hasOwn(ROLES, relation) ? ROLES[relation] : spaced(relation).toLowerCase();
}

/** Lists the characters, props and scenes that are linked to one event. */
export function Ties({ graph, node, chosen }: { graph: ShownGraph; node: number; chosen?: number }): ReactNode {
  const ties = graph.edges.filter(
    ({ from, relation, to }) => relation !== "NEXT_EVENT" && (from === node || to === node),
  );
  if (ties.length === 0) return null;
  return (
    <div className="row small">
      {numbered(ties).map(([at, { from, relation, to }]) => {
        const other = from === node ? to : from;
        return (
          <span key={at} className={`node ${graph.nodes[other].kind}${other === chosen ? " chosen" : ""}`}>
            <i>{roleOf(relation)}</i> {graph.nodes[other].text}
          </span>
        );
      })}
    </div>
  );
}

/** Shows a graph's characters, props and scenes, then its timeline. Selecting a node highlights its events. */
export function GraphView({ graph }: { graph: ShownGraph }): ReactNode {
  const [chosen, setChosen] = useState<number>();
  const { nodes, edges } = graph;
  const [events, others] = [true, false].map((isEvent) =>
    numbered(nodes).filter(([, { kind }]) => (kind === "event") === isEvent),
  );
  const isTied = (a: number, b: number): boolean =>
    edges.some(({ from, to }) => (from === a && to === b) || (from === b && to === a));
  const apart = edges.filter(({ from, to }) => nodes[from].kind !== "event" && nodes[to].kind !== "event");
  return (
    <div className="stack">
      <div className="row">
        {others.map(([node, { kind, text }]) => (
          <button
            key={node}
            type="button"
            className={`node ${kind}`}
            aria-pressed={node === chosen}
            aria-label={`${text}, ${kind}`}
            onClick={() => setChosen(node === chosen ? undefined : node)}
          >
            {text}
          </button>
        ))}
      </div>
      <Legend
        entries={[
          ["character", "Character"],
          ["prop", "Prop"],
          ["scene", "Scene"],
        ]}
      />
      {events.length === 0 && <p className="muted">The graph has no events.</p>}
      <ol className="timeline">
        {events.map(([node, { text }], at) => {
          const next = edges.flatMap(({ from, relation, to }) =>
            relation === "NEXT_EVENT" && from === node ? to : [],
          );
          const far = next
            .filter((to) => to !== node + 1 && nodes[to].kind === "event")
            .map((to) => to - others.length + 1);
          const look = [
            next.includes(node + 1) && "leads-on",
            chosen !== undefined && !isTied(node, chosen) && "faded",
          ];
          return (
            <li key={node} className={look.filter(Boolean).join(" ")}>
              <span className="beat">{at + 1}</span>
              <div>
                <p>
                  {text} {far.length > 0 && <span className="muted small">leads to {far.join(", ")}</span>}
                </p>
                <Ties graph={graph} node={node} chosen={chosen} />
              </div>
            </li>
          );
        })}
      </ol>
      {apart.length > 0 && (
        <p className="muted small">
          {apart
            .map(({ from, relation, to }) => `${nodes[from].text} ${roleOf(relation)} ${nodes[to].text}`)
            .join("; ")}
          .
        </p>
      )}
    </div>
  );
}
