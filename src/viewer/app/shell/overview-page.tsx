import type { ReactNode } from "react";
import type { FolderInfo, Overview, TableInfo } from "../../api.js";
import { formatInteger } from "../format.js";
import { useTitle } from "../hooks.js";
import { ShortcutLinks } from "../list/filters.js";
import { IndexingNote } from "../list/indexing-note.js";
import { useRefetchOnProgress, useTableStats } from "../list/table-data.js";
import { HistogramChart } from "../parts/charts.js";
import { Panels } from "../parts/panels.js";
import { Await, Note } from "../parts/states.js";
import { Card } from "../parts/widgets.js";
import { urlPath, useRemote, withQuery } from "../requests.js";
import { CostCard, CountBars, FailuresCard, ProgressCard } from "./job-cards.js";

/** For these metrics a high value is bad, so their links sort the items in descending order. */
const WORSE_WHEN_HIGH = /tokens$|^cut_off$|^looping$/;

export function OverviewPage({ folder }: { folder: FolderInfo }): ReactNode {
  const { name, status, tables } = folder;
  useTitle(`Overview of ${name}`);
  const overview = useRemote<Overview>(urlPath("folders", name, "overview"));
  useRefetchOnProgress(folder, overview);
  const linkOf = (metric: string): string =>
    withQuery(urlPath(name, "items"), { sort: WORSE_WHEN_HIGH.test(metric) ? `-${metric}` : metric });
  return (
    <div className="stack">
      <h1 className="visually-hidden">Overview</h1>
      {/* An evaluation's row counts are hidden here, since its panels count problems and samples separately. */}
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
  const list = urlPath(folder.name, table.name);
  return (
    <Await remote={useTableStats(folder, table)}>
      {(stats) => (
        <section className="stack">
          <div className="row section-head">
            <h2>
              {table.label} <span className="muted">{formatInteger(stats.indexing.rows)}</span>
            </h2>
            <ShortcutLinks path={list} table={table} stats={stats} />
          </div>
          <IndexingNote indexing={stats.indexing} />
          <div className="tiles">
            {stats.review.accepted + stats.review.rejected + stats.review.edited + stats.review.lapsed > 0 && (
              <Card title="Review">
                <CountBars
                  counts={Object.entries(stats.review)
                    .filter(([value, rows]) => value !== "lapsed" || rows > 0)
                    .map(([value, rows]) => ({ value, rows }))}
                  linkOf={(review) => withQuery(list, { review })}
                />
              </Card>
            )}
            {table.columns.map((column) => {
              const [histogram, counts] = [stats.histograms[column.name], stats.categories[column.name]];
              if (!histogram && !(counts?.length > (column.name === "fault" ? 0 : 1))) return null;
              return (
                <Card key={column.name} title={column.label}>
                  {histogram ? (
                    <HistogramChart column={column} histogram={histogram} />
                  ) : (
                    <CountBars counts={counts} linkOf={(value) => withQuery(list, { [`is.${column.name}`]: value })} />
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
