import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { ShownAlignment, ShownPair } from "../../kinds/drama/details.js";
import { useWidth } from "../hooks.js";
import { Legend } from "../parts/charts.js";
import { Note } from "../parts/states.js";
import { Badge, Card, Facts, PlainList, withIndex } from "../parts/widgets.js";
import { EventLinks } from "./graph-view.js";

type Side = "reference" | "candidate";
const SIDES: Side[] = ["reference", "candidate"];
const UNMATCHED_LABELS = { reference: "missing", candidate: "invented" };
const LEGEND = { Matched: "matched", "Out of order": "late", Missing: "missing", Invented: "invented" };
const HEADINGS = { reference: "Reference", candidate: "Caption" };

/** Shows how a caption's scene graph (the candidate) matches the reference graph, and the reward that it earns. */
export function AlignmentView({ alignment }: { alignment: ShownAlignment }): ReactNode {
  // `matchesNodes` is false under the "saga" scoring profile, which matches only the graphs' edges (links).
  const { reward, semanticF1, structuralF1, outOfOrder, links, matchesNodes, method, warnings } = alignment;
  const lists = {
    "Out of order": outOfOrder.map(({ earlier, later }) => `“${earlier}” should come before “${later}”`),
    "Missing links": links.missing,
    "Invented links": links.invented,
    "Matched links": links.matched,
  };
  return (
    <>
      <section className="card headline" aria-label="The reward">
        <Facts
          facts={[
            ["Reward", reward.toFixed(3)],
            ["What happens (semantic F1)", semanticF1.toFixed(3)],
            ["Its order (structural F1)", structuralF1.toFixed(3)],
          ]}
        />
        <p className="muted small">{method}</p>
      </section>
      {warnings.map((warning) => (
        <Note key={warning} tone="warn">
          {warning}
        </Note>
      ))}
      <Card title="Events" aside={matchesNodes && <Legend entries={LEGEND} />}>
        {!matchesNodes && <Note>The saga profile matches links and not events. They are listed below.</Note>}
        <MatchedNodes alignment={alignment} showsEvents />
      </Card>
      <Card title="Characters, props and scenes">
        <MatchedNodes alignment={alignment} showsEvents={false} />
      </Card>
      {Object.entries(lists).map(
        ([title, lines]) =>
          lines.length > 0 && (
            <Card key={title} title={title}>
              <PlainList lines={lines} />
            </Card>
          ),
      )}
    </>
  );
}

const pairClass = ({ isOutOfOrder }: ShownPair): string => (isOutOfOrder ? "late" : "matched");

/** Lists the two graphs' events, or else their other nodes, side by side, with a curve between each matched pair. */
function MatchedNodes({ alignment, showsEvents }: { alignment: ShownAlignment; showsEvents: boolean }): ReactNode {
  const { pairs, matchesNodes } = alignment;
  const root = useRef<HTMLDivElement>(null);
  const [widthRef, width] = useWidth();
  const [curves, setCurves] = useState<{ path: string; className: string }[]>([]);
  useLayoutEffect(() => {
    const frame = (root.current as HTMLDivElement).getBoundingClientRect();
    const boxOf = (side: Side, node: number): DOMRect | undefined =>
      root.current?.querySelector(`[data-node="${side} ${node}"]`)?.getBoundingClientRect();
    const curveBetween = (a: DOMRect, b: DOMRect): string => {
      const [x1, y1] = [a.right - frame.left, a.top + a.height / 2 - frame.top];
      const [x2, y2] = [b.left - frame.left, b.top + b.height / 2 - frame.top];
      return `M${x1},${y1} C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;
    };
    const all = pairs.flatMap((pair) =>
      pair.reference.flatMap((referenceNode) =>
        pair.candidate.flatMap((candidateNode) => {
          const [a, b] = [boxOf("reference", referenceNode), boxOf("candidate", candidateNode)];
          return a && b && width > 0 ? { path: curveBetween(a, b), className: pairClass(pair) } : [];
        }),
      ),
    );
    setCurves(all);
  }, [pairs, width]);

  const nodesOf = (side: Side): [number, ShownAlignment[Side]["nodes"][number]][] =>
    withIndex(alignment[side].nodes).filter(([, { kind }]) => (kind === "event") === showsEvents);
  return (
    <div ref={widthRef}>
      <div className="aligned" ref={root}>
        <svg aria-hidden="true">
          {withIndex(curves).map(([at, { path, className }]) => (
            <path key={at} className={className} d={path} />
          ))}
        </svg>
        {SIDES.map((side) => (
          <div key={side} className="stack">
            <h3>{HEADINGS[side]}</h3>
            {nodesOf(side).length === 0 && <p className="muted">None.</p>}
            {nodesOf(side).map(([node, { text, kind }], at) => {
              const pair = pairs.find((each) => each[side].includes(node));
              const partners = nodesOf("reference").flatMap(([other], place) =>
                pair?.reference.includes(other) ? place + 1 : [],
              );
              return (
                <div
                  key={node}
                  data-node={`${side} ${node}`}
                  className={`aligned-node ${pair ? pairClass(pair) : matchesNodes ? UNMATCHED_LABELS[side] : ""}`}
                >
                  <p>
                    <span className="muted">{at + 1}.</span> {text}{" "}
                    {!showsEvents && <span className="muted small">{kind}</span>}
                  </p>
                  {showsEvents && <EventLinks graph={alignment[side]} node={node} />}
                  {matchesNodes && (!pair || side === "candidate") && (
                    <p className="row small verdict">
                      {pair ? (
                        <span className="muted">{`matches ${partners.join(" and ")}, credit ${pair.credit.toFixed(2)}`}</span>
                      ) : (
                        <strong>{UNMATCHED_LABELS[side]}</strong>
                      )}
                      {pair?.isOutOfOrder && <Badge tone="warn">out of order</Badge>}
                      {pair?.note && !(pair.isOutOfOrder && pair.note === "out of place") && (
                        <Badge tone="warn">{pair.note}</Badge>
                      )}
                    </p>
                  )}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}
