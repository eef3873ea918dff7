import type { ReactNode } from "react";
import { Link } from "wouter";
import type { RolloutDetail } from "../../kinds/training/details.js";
import { AlignmentView } from "../drama/alignment-view.js";
import { Options } from "../drama/question-view.js";
import { formatCell, formatInteger } from "../format.js";
import { useList } from "../list/table-data.js";
import type { ViewProps } from "../list/view-props.js";
import { Await } from "../parts/states.js";
import { Card, Facts, PlainList } from "../parts/widgets.js";
import { urlPath, withQuery } from "../requests.js";

/** Shows one rollout of a training: its reward beside those of its group, and the claims behind its caption's. */
export function RolloutView({ folder, number, detail }: ViewProps<RolloutDetail>): ReactNode {
  const { step, question, options, answer, videoId, facts, remarks, response, alignment } = detail;
  const group = String(step);
  const list = useList(folder, "rollouts", { group });
  const isAnswerAnOption = options.some((option) => option.startsWith(`${answer}.`));
  return (
    <>
      <div className="halves">
        <Card title={`Step ${formatInteger(step)}`}>
          <Facts facts={facts} />
          {remarks.length > 0 && <PlainList lines={remarks} />}
          <Await remote={list}>
            {({ rows }) => (
              <nav className="row" aria-label="The rewards of this prompt's rollouts">
                <span className="muted small">This prompt's rewards:</span>
                {rows.map((row) => (
                  <Link
                    key={row.number}
                    className="chip"
                    aria-current={row.number === number ? "page" : undefined}
                    href={withQuery(urlPath(folder.name, "rollouts", row.number), { group })}
                  >
                    {formatCell(row.cells.reward ?? "not scored", { type: "decimal" })}
                  </Link>
                ))}
              </nav>
            )}
          </Await>
        </Card>
        <Card title="Question" aside={videoId && <span className="muted id">{videoId}</span>}>
          <p className="prose">{question}</p>
          {options.length > 0 && <Options options={options} right={answer} />}
          {answer !== "" && !isAnswerAnOption && <Facts facts={[["Gold answer", answer]]} />}
        </Card>
      </div>
      {alignment && <AlignmentView key={number} alignment={alignment} />}
      <Card title="Response">
        {response.trim() === "" ? <p className="muted">It is empty.</p> : <p className="prose">{response}</p>}
      </Card>
    </>
  );
}
