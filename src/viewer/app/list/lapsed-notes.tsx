import type { ReactNode } from "react";
import { Link } from "wouter";
import type { RowReview } from "../../../datasets/review/decisions.js";
import type { Choice } from "../../../datasets/review/settle.js";
import { plural } from "../../../support/text.js";
import type { LapsedRows, SettleRequest } from "../../api.js";

type Settle = (request: SettleRequest) => void;

function Choices(props: { labels: Partial<Record<Choice, string>>; choose(choice: Choice): void }): ReactNode {
  const { labels, choose } = props;
  return Object.entries(labels).map(([choice, label]) => (
    <button key={choice} type="button" onClick={() => choose(choice as Choice)}>
      {label}
    </button>
  ));
}

/** The warnings above a list: rows that changed after review, and reviewed rows that are gone. */
export function ListLapsedWarning(props: {
  lapsed: LapsedRows;
  noun: string;
  link: string | null;
  settle: Settle;
}): ReactNode {
  const { lapsed, noun, link, settle } = props;
  const { changed, gone, goneIds } = lapsed;
  return (
    <>
      {changed > 0 && (
        <section className="note warn lapsed" aria-label="Lapsed decisions">
          <p>
            {plural(changed, noun)} here changed after review. Exports and trainings stop until you decide.{" "}
            {link && <Link href={link}>List them</Link>}
          </p>
          <div className="row">
            <Choices
              labels={{
                keep: "Keep the decisions",
                reject: `Reject ${plural(changed, noun)}`,
                discard: "Discard the decisions",
              }}
              choose={(choice) => settle({ choice, rows: "listed" })}
            />
          </div>
        </section>
      )}
      {gone > 0 && (
        <section className="note warn lapsed" aria-label="Decisions with no row">
          <p>
            {plural(gone, `reviewed ${noun}`)} cannot be found: {goneIds.join(", ")}
            {gone > goneIds.length && " and more"}. Exports and trainings stop until you decide. If one is here in
            another form, review it again first.
          </p>
          <div className="row">
            <Choices
              labels={{ discard: "Discard these decisions" }}
              choose={(choice) => settle({ choice, rows: "gone" })}
            />
          </div>
        </section>
      )}
    </>
  );
}

/** The warning above a row that changed after review. It shows the earlier decision. */
export function RowLapsedWarning(props: { lapsed: RowReview; noun: string; choose(choice: Choice): void }): ReactNode {
  const { lapsed, noun, choose } = props;
  const edits = Object.entries(lapsed.edits);
  const was = [edits.length > 0 && "edited", lapsed.verdict].filter(Boolean).join(" and ");
  return (
    <section className="note warn lapsed" aria-label="Lapsed decision">
      <p>
        This {noun} was {was}, and has changed since. Review it again, or:
      </p>
      {edits.length > 0 && (
        <dl className="fields">
          {edits.map(([field, text]) => (
            <div key={field}>
              <dt>Earlier edit of {field.replace("_", " ")}</dt>
              <dd className="prose">{text}</dd>
            </div>
          ))}
        </dl>
      )}
      <div className="row">
        <Choices labels={{ keep: "Keep the decision", discard: "Discard the decision" }} choose={choose} />
      </div>
    </section>
  );
}
