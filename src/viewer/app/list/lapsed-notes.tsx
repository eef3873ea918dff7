// A review decision has "lapsed" if its row has since changed or gone. The user settles it: keep, reject or discard.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { RowReview } from "../../../datasets/review/decisions.js";
import type { Choice } from "../../../datasets/review/settle.js";
import { plural } from "../../../support/text.js";
import type { LapsedRows, SettleRequest } from "../../api.js";
import { FieldList } from "../parts/widgets.js";

interface NoteProps {
  label: string;
  /** The text of each choice's button. */
  choices: Partial<Record<Choice, string>>;
  choose(choice: Choice): void;
  children: ReactNode;
}

function LapsedNote({ label, choices, choose, children }: NoteProps): ReactNode {
  return (
    <section className="note warn lapsed" aria-label={label}>
      {children}
      <div className="row">
        {Object.entries(choices).map(([choice, text]) => (
          <button key={choice} type="button" onClick={() => choose(choice as Choice)}>
            {text}
          </button>
        ))}
      </div>
    </section>
  );
}

type ListProps = { lapsed: LapsedRows; noun: string; link: string | null; settle(request: SettleRequest): void };

/** The warnings above a list: rows that changed after review, and reviewed rows that are gone. */
export function ListLapsedWarning({ lapsed: { changed, gone, goneIds }, noun, link, settle }: ListProps): ReactNode {
  const changedRows = plural(changed, noun);
  return (
    <>
      {changed > 0 && (
        <LapsedNote
          label="Lapsed decisions"
          choices={{ keep: "Keep the decisions", reject: `Reject ${changedRows}`, discard: "Discard the decisions" }}
          choose={(choice) => settle({ choice, rows: "listed" })}
        >
          <p>
            {changedRows} here changed after review. Exports and trainings stop until you decide.{" "}
            {link && <Link href={link}>List them</Link>}
          </p>
        </LapsedNote>
      )}
      {gone > 0 && (
        <LapsedNote
          label="Decisions with no row"
          choices={{ discard: "Discard these decisions" }}
          choose={(choice) => settle({ choice, rows: "gone" })}
        >
          <p>
            {plural(gone, `reviewed ${noun}`)} cannot be found: {goneIds.join(", ")}
            {gone > goneIds.length && " and more"}. Exports and trainings stop until you decide. If one is here in
            another form, review it again first.
          </p>
        </LapsedNote>
      )}
    </>
  );
}

/** The warning above a row that changed after review. It shows the earlier decision. */
export function RowLapsedWarning(props: { lapsed: RowReview; noun: string; choose(choice: Choice): void }): ReactNode {
  const { lapsed, noun, choose } = props;
  const edits = Object.entries(lapsed.edits);
  const fields = edits.map(([field, text]) => ({ name: `Earlier edit of ${field.replace("_", " ")}`, text }));
  const earlier = [edits.length > 0 && "edited", lapsed.verdict].filter(Boolean).join(" and ");
  const choices = { keep: "Keep the decision", discard: "Discard the decision" };
  return (
    <LapsedNote label="Lapsed decision" choices={choices} choose={choose}>
      <p>
        This {noun} was {earlier}, and has changed since. Review it again, or:
      </p>
      {fields.length > 0 && <FieldList fields={fields} />}
    </LapsedNote>
  );
}
