import type { ReactNode } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import type { FolderInfo, FolderListing, OpenedRow } from "../../api.js";
import type { ItemDetail, ShownComparison } from "../../kinds/evaluation/details.js";
import { formatInteger } from "../format.js";
import { useTitle } from "../hooks.js";
import { tablePath } from "../list/table-data.js";
import { Panels } from "../parts/panels.js";
import { RichLine } from "../parts/rich-text.js";
import { Await, Empty } from "../parts/states.js";
import { HorizontalScroll, Pager } from "../parts/widgets.js";
import { urlPath, useRemote, withQuery } from "../requests.js";
import { ItemView } from "./item-view.js";
import { evaluationRuns, RunPicker } from "./run-picker.js";

const COLUMN_HEADINGS = ["A", "B", "B − A"];

/** Compares the evaluation runs `a` and `b` of the URL. With `items=ROW_IN_A,ROW_IN_B`, it shows one question in both. */
export function ComparePage({ folders }: { folders: FolderListing[] }): ReactNode {
  useTitle("Comparison");
  const [query] = useSearchParams();
  const { items, ...rest } = Object.fromEntries(query);
  const { a, b } = rest;
  const canCompare = evaluationRuns(folders).length > 1;
  const numbers = items?.split(",") ?? [];
  return (
    <div className="stack">
      <div className="row section-head">
        <h1>Comparison</h1>
        {items ? (
          <Link href={withQuery("/compare", rest)}>Back to the scores</Link>
        ) : (
          canCompare && <RunPicker folders={folders} a={a} b={b} />
        )}
      </div>
      {!a || !b ? (
        <Empty>
          {canCompare ? "Choose two evaluations." : "To compare two evaluations, open both: recapkit view A B"}
        </Empty>
      ) : items ? (
        <div className="halves">
          {[a, b].map((name, side) => (
            <ItemInRun key={"AB"[side]} label={"AB"[side]} name={name} number={numbers[side] ?? ""} />
          ))}
        </div>
      ) : (
        <Differences query={rest} />
      )}
    </div>
  );
}

function Differences({ query }: { query: Record<string, string> }): ReactNode {
  const [, navigate] = useLocation();
  const { a, b, page = "1" } = query;
  return (
    <Await remote={useRemote<ShownComparison>(withQuery("/compare", query), { keepPreviousData: true })}>
      {({ panels, metric, items, counts: { higher, lower, same }, pageSize }) => (
        <div className="halves uneven">
          <div className="stack">
            <Panels
              panels={panels}
              scores={{ heads: COLUMN_HEADINGS, linkOf: (name) => withQuery("/compare", { a, b, metric: name }) }}
            />
          </div>
          <section className="card flush">
            <div className="row card-head padded">
              <h2>Items by {metric.label}</h2>
              <span className="muted" role="status">
                {formatInteger(higher)} higher in B, {formatInteger(lower)} lower, {formatInteger(same)} the same
              </span>
            </div>
            <HorizontalScroll>
              <table className="rows">
                <thead>
                  <tr>
                    <th>Question</th>
                    {COLUMN_HEADINGS.map((head) => (
                      <th key={head} className="number">
                        {head}
                      </th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {items.map(({ id, question, numbers, values, change, sign }) => (
                    <tr key={numbers[0]}>
                      <td className="title">
                        <Link href={withQuery("/compare", { ...query, items: numbers.join(",") })}>
                          <RichLine text={question || id} />
                        </Link>
                        <div className="muted small id">{id}</div>
                      </td>
                      {[...values, sign === 0 ? change : <strong key="change">{change}</strong>].map((value, at) => (
                        <td key={COLUMN_HEADINGS[at]} className="number" data-label={COLUMN_HEADINGS[at]}>
                          {value}
                        </td>
                      ))}
                    </tr>
                  ))}
                </tbody>
              </table>
            </HorizontalScroll>
            <Pager
              page={Number(page) || 1}
              total={higher + lower + same}
              size={pageSize}
              go={(other) => navigate(withQuery("/compare", { ...query, page: String(other) }))}
            />
          </section>
        </div>
      )}
    </Await>
  );
}

function ItemInRun({ label, name, number }: { label: string; name: string; number: string }): ReactNode {
  const folder = useRemote<FolderInfo>(urlPath("folders", name));
  const item = useRemote<OpenedRow<ItemDetail>>(tablePath(name, "items", number));
  return (
    <div className="stack">
      <h2>
        {label}: <Link href={urlPath(name, "items", number)}>{name}</Link>
      </h2>
      <Await remote={folder}>
        {(info) => <Await remote={item}>{({ detail }) => <ItemView folder={info} detail={detail} />}</Await>}
      </Await>
    </div>
  );
}
