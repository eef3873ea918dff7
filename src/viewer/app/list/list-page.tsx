import { type ReactNode, useEffect, useRef } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { plural } from "../../../support/text.js";
import type { Column, FolderInfo, ListedRow, RowList, TableInfo, TableStats } from "../../api.js";
import { formatInteger } from "../format.js";
import { useKeys, useTitle, withFormFields } from "../hooks.js";
import { Await, Empty, Loading, Note } from "../parts/states.js";
import { Pager } from "../parts/widgets.js";
import { urlPath, withQuery } from "../requests.js";
import { Filters, ShortcutLinks } from "./filters.js";
import { IndexingNote } from "./indexing-note.js";
import { ListLapsedWarning } from "./lapsed-notes.js";
import { RowsTable } from "./rows-table.js";
import { useList, useTableStats } from "./table-data.js";
import { useReview } from "./use-review.js";

/** A table's list, with search, filters and paging. All of its state is in the URL. */
export function ListPage({ folder, table }: { folder: FolderInfo; table: TableInfo }): ReactNode {
  useTitle(`${table.label} of ${folder.name}`);
  const [query] = useSearchParams();
  const [, navigate] = useLocation();
  const here = urlPath(folder.name, table.name);
  const list = useList(folder, table.name, query, true);
  const stats = useTableStats(folder, table, list.data?.indexing.share === 1).data;
  const body = useRef<HTMLDivElement>(null);

  const setParam = (name: string, value: string, replace = false): void => {
    const next = new URLSearchParams(query);
    next.delete("page");
    if (value === "") next.delete(name);
    else next.set(name, value);
    navigate(withQuery(here, next), { replace });
    if (name === "page") scrollTo(0, 0);
  };
  const moveFocus = (step: number): void => {
    const links = [...(body.current?.querySelectorAll<HTMLElement>("a[data-row]") ?? [])];
    links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
  };
  const isListed = list.data !== undefined;
  // When the user comes back from a row, its link gets the focus, so that j and k continue from there.
  useEffect(() => {
    if (isListed) body.current?.querySelector<HTMLElement>(`a[data-row="${Number(history.state?.row)}"]`)?.focus();
  }, [isListed]);
  // A review decision has lapsed if its row has since changed or gone. `settle` keeps, rejects or discards it.
  const { settle, undo } = useReview(folder.name, table.name);
  const otherFilters = [...query].filter(([name]) => name !== "page" && name !== "review");
  const lapsedQuery = new URLSearchParams([...otherFilters, ["review", "lapsed"]]);
  useKeys({ j: () => moveFocus(1), k: () => moveFocus(-1), u: table.reviewKind ? undo : undefined });

  const sort = query.get("sort") ?? "";
  const hasFilters = [...query.keys()].some((name) => name !== "page");
  return (
    <div className="stack" ref={body}>
      <h1 className="visually-hidden">{table.label}</h1>
      {table.note && <Note>{table.note}</Note>}
      <Filters table={table} stats={stats} query={query} set={setParam} />
      <Await remote={{ ...list, data: list.error ? undefined : list.data }}>
        {(found) => (
          <>
            <div className="row">
              <span role="status">{countLine(found, table)}</span>
              {stats && <ShortcutLinks path={here} table={table} stats={stats} current={query.toString()} />}
              {hasFilters && <Link href={here}>Clear</Link>}
              <span className="grow" />
              {found.indexing.rows > found.pageSize && (
                <GoToRow open={(number) => navigate(urlPath(folder.name, table.name, number))} />
              )}
            </div>
            <ListLapsedWarning
              lapsed={found.lapsed}
              noun={table.noun}
              link={query.get("review") === "lapsed" ? null : withQuery(here, lapsedQuery)}
              settle={settle}
            />
            <IndexingNote indexing={found.indexing} />
            {found.rows.length > 0 ? (
              <div className="card flush" aria-busy={list.isLoading}>
                <RowsTable
                  table={table}
                  columns={shownColumns(table.columns, found.rows, stats, sort)}
                  rows={found.rows}
                  linkOf={({ number }) => withQuery(urlPath(folder.name, table.name, number), query)}
                  sort={sort}
                  setSort={(order) => setParam("sort", order)}
                />
              </div>
            ) : found.indexing.share < 1 ? (
              <Loading>None so far…</Loading>
            ) : (
              !found.indexing.error && (
                <Empty>
                  {found.indexing.rows > 0 ? `No ${table.noun} matches.` : (table.whenEmpty ?? "There are no rows.")}
                </Empty>
              )
            )}
            <Pager
              page={Math.max(1, Number(query.get("page")) || 1)}
              total={found.matches}
              size={found.pageSize}
              go={(page) => setParam("page", String(page))}
            />
          </>
        )}
      </Await>
      {list.error && hasFilters && <Link href={here}>Clear the filters</Link>}
    </div>
  );
}

function countLine({ matches, indexing: { rows } }: RowList, { noun }: TableInfo): string {
  return matches === rows ? plural(rows, noun) : `${formatInteger(matches)} of ${plural(rows, noun)}`;
}

/** Hides columns that are minor, empty on this page, or constant in the table, unless the list is sorted by them. */
function shownColumns(columns: Column[], rows: ListedRow[], stats: TableStats | undefined, sort: string): Column[] {
  const sorted = sort.replace(/^-/, "");
  return columns.filter(({ name, isMinor }) => {
    const values = stats?.categories[name];
    const isConstant = values?.length === 1 && values[0].rows === stats?.indexing.rows && values[0].rows > 10;
    const isUseful = !isMinor && !isConstant && rows.some(({ cells }) => cells[name] !== null);
    return name !== "fault" && (name === sorted || isUseful);
  });
}

function GoToRow({ open }: { open(number: number): void }): ReactNode {
  return (
    <form onSubmit={withFormFields(({ number }) => open(Number(number)))}>
      <input
        name="number"
        type="number"
        min={1}
        required
        className="go-to"
        aria-label="Go to row number"
        placeholder="Go to #"
      />
    </form>
  );
}
