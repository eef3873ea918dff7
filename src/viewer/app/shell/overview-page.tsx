import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FolderInfo, Overview, TableInfo } from "../../api.js";
import { useTitle } from "../hooks.js";
import { IndexingNote } from "../list/indexing-note.js";
import { shortcutsOf, useFacts, useFollowing } from "../list/table-data.js";
import { Distribution } from "../parts/charts.js";
import { Panels } from "../parts/panels.js";
import { Card } from "../parts/small.js";
import { Await, Note } from "../parts/states.js";
import { pathOf, useRemote, withQuery } from "../requests.js";
import { whole } from "../words.js";
import { CostCard, FailuresCard, ProgressCard, Tally } from "./job-cards.js";

/** For these metrics a high value is bad, so their links sort the items in descending order. */
const WORSE_WHEN_HIGH = /tokens$|^cut_off$|^looping$/;

export function OverviewPage({ folder }: { folder: FolderInfo }): ReactNode {
  const { name, status, tables } = folder;
  useTitle(`Overview of ${name}`);
  const overview = useRemote<Overview>(pathOf("folders", name, "overview"));
  useFollowing(folder, overview);
  const linkOf = (metric: string): string =>
    withQuery(pathOf(name, "items"), { sort: WORSE_WHEN_HIGH.test(metric) ? `-${metric}` : metric });
  return (
    <div className="stack">
      <h1 className="unseen">Overview</h1>
      {/* An evaluation's own panels give its counts, with problems and samples apart. */}
      {status && <ProgressCard status={folder.kind === "evaluation" ? { ...status, rows: null } : status} />}
      {overview.data?.warnings.map((warning) => (
        <Note key={warning} tone="warn">
          {warning}
        </Note>
      ))}
      <div className={folder.kind === "evaluation" ? "stack" : "columns"}>
        {status && <FailuresCard folder={name} status={status} />}
        <Await remote={overview}>
          {({ panels }) => <Panels panels={panels} scores={{ heads: ["Mean"], linkOf }} />}
        </Await>
        {status && <CostCard status={status} />}
      </div>
      {tables
        .filter(({ shortcuts }) => shortcuts.length > 0)
        .map((table) => (
          <TableSummary key={table.name} folder={folder} table={table} />
        ))}
    </div>
  );
}

function TableSummary({ folder, table }: { folder: FolderInfo; table: TableInfo }): ReactNode {
  const list = pathOf(folder.name, table.name);
  return (
    <Await remote={useFacts(folder, table)}>
      {(facts) => (
        <section className="stack">
          <div className="row section-head">
            <h2>
              {table.label} <span className="muted">{whole(facts.indexing.rows)}</span>
            </h2>
            {shortcutsOf(table, facts).map(({ label, query }) => (
              <Link key={label} className="chip" href={withQuery(list, query)}>
                {label}
              </Link>
            ))}
          </div>
          <IndexingNote indexing={facts.indexing} />
          <div className="tiles">
            {facts.review.accepted + facts.review.rejected + facts.review.edited + facts.review.lapsed > 0 && (
              <Card title="Review">
                <Tally
                  counts={Object.entries(facts.review)
                    .filter(([value, rows]) => value !== "lapsed" || rows > 0)
                    .map(([value, rows]) => ({ value, rows }))}
                  linkOf={(review) => withQuery(list, { review })}
                />
              </Card>
            )}
            {table.columns.map((column) => {
              const [histogram, counts] = [facts.histograms[column.name], facts.categories[column.name]];
              if (!histogram && !(counts?.length > (column.name === "fault" ? 0 : 1))) return null;
              return (
                <Card key={column.name} title={column.label}>
                  {histogram ? (
                    <Distribution column={column} histogram={histogram} />
                  ) : (
                    <Tally counts={counts} linkOf={(value) => withQuery(list, { [`is.${column.name}`]: value })} />
                  )}
                </Card>
              );
            })}
          </div>
        </section>
      )}
    </Await>
  );
}
