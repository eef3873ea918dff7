import { type ReactNode, useState } from "react";
import type { Side } from "../../../drama/graph/score/alignment-report.js";
import type { ShownAlignment, ShownClaim, ShownPassage } from "../../kinds/drama/details.js";
import { capitalise } from "../format.js";
import { Legend } from "../parts/charts.js";
import { Badge, Card, withIndex } from "../parts/widgets.js";
import { EventLinks } from "./graph-view.js";

export const SIDES: Side[] = ["reference", "candidate"];
export const HEADINGS = { reference: "Reference", candidate: "Caption" };
const LIST_HEADINGS = {
  reference: "The reference's claims give recall",
  candidate: "The caption's claims give precision",
};

const classOf = ({ label }: ShownClaim): string => label.replace(" ", "-");

/** Shows two texts side by side with their claims marked, and then each claim with its evidence and credit. */
export function CheckedClaims({ alignment }: { alignment: ShownAlignment }): ReactNode {
  const [chosen, setChosen] = useState<{ side: Side; claim: number }>();
  const chosenClaim = chosen && alignment[chosen.side].claims[chosen.claim];
  const legend = SIDES.flatMap((side) => alignment[side].claims).map((claim) => [
    capitalise(claim.label),
    classOf(claim),
  ]);

  const marked = (side: Side, { pieces }: ShownPassage): ReactNode =>
    withIndex(pieces).map(([at, { text, claim }]) => {
      if (claim === null) return text;
      const shown = alignment[side].claims[claim];
      const isChosen = chosen?.side === side && chosen.claim === claim;
      const isEvidence = chosen?.side !== side && chosenClaim?.evidenceClaims.includes(claim);
      const choose = (): void => setChosen({ side, claim });
      return (
        // biome-ignore lint/a11y/useSemanticElements: a button element cannot wrap across lines with its paragraph.
        <span
          key={at}
          role="button"
          tabIndex={0}
          aria-pressed={isChosen}
          title={`${capitalise(shown.label)}, credit ${shown.credit.toFixed(2)}`}
          className={`claim ${classOf(shown)}${isEvidence ? " evidence" : ""}`}
          onFocus={choose}
          onMouseEnter={choose}
        >
          {text}
          <sup>{claim + 1}</sup>
        </span>
      );
    });

  const text = (side: Side): ReactNode => {
    const { graph, passages } = alignment[side];
    if (passages.every(({ pieces }) => pieces.length === 0)) return <p className="muted">It is empty.</p>;
    if (!graph) return <p className="prose">{marked(side, passages[0])}</p>;
    return (
      <ol className="timeline">
        {withIndex(passages).map(([at, passage]) => {
          const node = passage.node as number;
          const hasNext = graph.edges.some(
            ({ from, relation, to }) => relation === "NEXT_EVENT" && from === node && to === node + 1,
          );
          return (
            <li key={at} className={hasNext ? "has-next" : undefined}>
              <span className="event-number">{at + 1}</span>
              <div>
                <p>{marked(side, passage)}</p>
                <EventLinks graph={graph} node={node} />
              </div>
            </li>
          );
        })}
      </ol>
    );
  };

  return (
    <>
      <Card title="Texts" aside={<Legend entries={Object.fromEntries(legend)} />}>
        <div className="halves marked-texts">
          {SIDES.map((side) => (
            <section key={side} className="stack" aria-label={HEADINGS[side]}>
              <h3>{HEADINGS[side]}</h3>
              {text(side)}
            </section>
          ))}
        </div>
        <div className="chosen-claim" aria-live="polite">
          {chosenClaim ? (
            <ClaimFacts claim={chosenClaim} number={chosen.claim + 1} />
          ) : (
            <p className="muted small">Point at a claim to see its evidence in the other text.</p>
          )}
        </div>
      </Card>
      <div className="halves">
        {SIDES.map((side) => (
          <Card key={side} title={LIST_HEADINGS[side]}>
            {alignment[side].claims.length === 0 && <p className="muted">It makes no claim.</p>}
            {withIndex(alignment[side].claims).map(([at, claim]) => (
              <ClaimFacts key={at} claim={claim} number={at + 1} />
            ))}
          </Card>
        ))}
      </div>
    </>
  );
}

export function ClaimFacts({ claim, number }: { claim: ShownClaim; number: number }): ReactNode {
  const { text, label, credit, weight, note, evidence } = claim;
  const isSettled = ["matched", "supported", "partly supported", "contradicted"].includes(label);
  return (
    <div className={`claim-facts ${classOf(claim)}`}>
      <p>
        <span className="muted">{number}.</span> {text}
      </p>
      <p className="row small">
        <strong>{label}</strong>
        <span className="muted">{`credit ${credit.toFixed(2)}, weight ${Number(weight.toFixed(2))}`}</span>
        {note && <Badge tone="warn">{note}</Badge>}
      </p>
      {evidence !== null && (
        <p className="muted small">
          {isSettled ? "By" : "Nearest"}: <q>{evidence}</q>
        </p>
      )}
    </div>
  );
}
