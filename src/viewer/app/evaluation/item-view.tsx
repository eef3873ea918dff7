import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { FolderInfo, OpenedRow } from "../../api.js";
import type { ItemDetail, SampleDetail } from "../../kinds/evaluation/details.js";
import { tablePath, useList } from "../list/table-data.js";
import { Await, ErrorNote } from "../parts/states.js";
import { Card, Facts, toneOf } from "../parts/widgets.js";
import { urlPath, useRemote, withQuery } from "../requests.js";
import { QuestionCard, Response } from "./sample-view.js";

/** Shows one evaluation item (a problem or a question), its scores, and one of its samples. */
export function ItemView({ folder, detail: { group, scores } }: { folder: FolderInfo; detail: ItemDetail }): ReactNode {
  const list = useList(folder, "samples", { group });
  const [chosen, setChosen] = useState<number>();
  const number = chosen ?? list.data?.rows[0]?.number;
  const sample = useRemote<OpenedRow<SampleDetail>>(number ? tablePath(folder.name, "samples", number) : null, {
    keepPreviousData: true,
  });
  return (
    <>
      {sample.data && !sample.data.fault && <QuestionCard folder={folder.name} sample={sample.data.detail} />}
      <Card title="Over its samples">
        <Facts facts={scores} />
        <Await remote={list}>
          {({ rows, matches }) => (
            <div className="row">
              {rows.map((row, at) => (
                <button
                  key={row.number}
                  type="button"
                  className={`chip ${toneOf(String(row.cells.verdict))}`}
                  aria-pressed={row.number === number}
                  onClick={() => setChosen(row.number)}
                >
                  {at + 1}: {row.cells.verdict}
                </button>
              ))}
              <Link href={withQuery(urlPath(folder.name, "samples"), { group })}>
                List {matches === 1 ? "it" : `all ${matches}`}
              </Link>
            </div>
          )}
        </Await>
      </Card>
      {number && (
        <Await remote={sample}>
          {({ detail, fault, number: shown }) =>
            fault ? <ErrorNote>{fault.message}</ErrorNote> : <Response key={shown} sample={detail} />
          }
        </Await>
      )}
    </>
  );
}
