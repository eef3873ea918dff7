import type { ReactNode } from "react";
import type { ShownAlignment } from "../../kinds/drama/details.js";
import { Note } from "../parts/states.js";
import { Card, Facts, PlainList } from "../parts/widgets.js";
import { CheckedClaims, HEADINGS, SIDES } from "./checked-claims.js";
import { GraphView } from "./graph-view.js";

/** Shows a caption's reward, and the claims or links behind it. `method` names the models that scored it. */
export function AlignmentView({ alignment, method }: { alignment: ShownAlignment; method?: string }): ReactNode {
  const { scores, explanation, outOfOrder, links } = alignment;
  const decimal = (value: number | null): string | undefined => value?.toFixed(3);
  const share = (value: number | null): string | undefined =>
    value === null ? undefined : `${Math.round(100 * value)}%`;
  const figures = Object.entries({
    Reward: decimal(scores.reward),
    Recall: decimal(scores.recall),
    Precision: decimal(scores.precision),
    "What happens (semantic F1)": decimal(scores.semantic_f1),
    "Its order (structural F1)": decimal(scores.structural_f1),
    Contradicted: share(scores.contradicted_share),
    Invented: share(scores.invented_share),
  });
  const lists = {
    "Out of order": outOfOrder.map(({ earlier, later }) => `“${earlier}” should come before “${later}”`),
    "Missing links": links?.missing ?? [],
    "Invented links": links?.invented ?? [],
    "Matched links": links?.matched ?? [],
  };
  return (
    <>
      <section className="card headline" aria-label="The reward">
        <Facts facts={figures.filter(([, value]) => value !== undefined)} />
        <div className="muted small">{[...explanation, method].map((line) => line && <p key={line}>{line}</p>)}</div>
      </section>
      {links ? <Graphs alignment={alignment} /> : <CheckedClaims alignment={alignment} />}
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

function Graphs({ alignment }: { alignment: ShownAlignment }): ReactNode {
  if (SIDES.every((side) => alignment[side].graph === null)) return null;
  return (
    <Card title="Graphs">
      <Note>The saga profile matches links and not events. They are listed below.</Note>
      <div className="halves">
        {SIDES.map((side) => {
          const { graph } = alignment[side];
          return (
            graph && (
              <div key={side} className="stack">
                <h3>{HEADINGS[side]}</h3>
                <GraphView graph={graph} />
              </div>
            )
          );
        })}
      </div>
    </Card>
  );
}
