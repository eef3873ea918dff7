import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import { sum } from "../../../support/numbers.js";
import type { FolderInfo } from "../../api.js";
import { formatInteger, underscoresToSpaces } from "../format.js";
import { ListPage } from "../list/list-page.js";
import { RowPage } from "../list/row-page.js";
import { Await, ErrorBoundary } from "../parts/states.js";
import { Badge } from "../parts/widgets.js";
import { POLL_MS, urlPath, useRemote } from "../requests.js";
import { NotFound } from "./not-found.js";
import { OverviewPage } from "./overview-page.js";

const OVERVIEW = "overview";

export function FolderPages({ name, table, row }: { name: string; table?: string; row?: string }): ReactNode {
  // A finished job may be started again, so polling slows down but never stops.
  const remote = useRemote<FolderInfo>(urlPath("folders", name), {
    pollAfter: (folder) => (folder.status?.status === "running" ? POLL_MS : 5 * POLL_MS),
  });
  return (
    <Await remote={remote}>
      {(folder) => {
        if (table === undefined) return <Redirect href={urlPath(name, folder.home ?? OVERVIEW)} replace />;
        const info = folder.tables.find((each) => each.name === table);
        return (
          <>
            <FolderBar folder={folder} current={table} />
            <ErrorBoundary key={`${table} ${row}`}>
              {table === OVERVIEW ? (
                <OverviewPage folder={folder} />
              ) : !info || (row !== undefined && !/^[1-9]\d{0,11}$/.test(row)) ? (
                <NotFound />
              ) : row === undefined ? (
                <ListPage folder={folder} table={info} />
              ) : (
                <RowPage folder={folder} table={info} number={Number(row)} />
              )}
            </ErrorBoundary>
          </>
        );
      }}
    </Await>
  );
}

function FolderBar({ folder, current }: { folder: FolderInfo; current: string }): ReactNode {
  const { name, path, label, status, tables, home } = folder;
  const overview = { name: OVERVIEW, label: "Overview" };
  const failed = sum(Object.values(status?.failed_by_cause ?? {}));
  const { done = 0, total } = status?.progress ?? {};
  return (
    <div className="row folder-bar">
      <div className="row">
        <strong title={path}>{name}</strong>
        <span className="muted">{status?.job ?? label}</span>
        {status && status.status !== "finished" && <Badge>{underscoresToSpaces(status.status)}</Badge>}
        {status?.status === "running" && (
          <span className="muted">
            {total ? `${formatInteger(done)} of ${formatInteger(total)}` : formatInteger(done)}
          </span>
        )}
      </div>
      <nav aria-label="This folder">
        {(home ? [...tables, overview] : [overview, ...tables]).map((tab) => (
          <Link key={tab.name} href={urlPath(name, tab.name)} aria-current={tab.name === current ? "page" : undefined}>
            {tab.label}
            {tab.name === "failures" && failed > 0 && <Badge tone="bad">{formatInteger(failed)}</Badge>}
          </Link>
        ))}
      </nav>
    </div>
  );
}
