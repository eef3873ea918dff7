import { useEffect, useEffectEvent, useRef } from "react";
import type { FolderInfo, IndexProgress, RowList, TableInfo, TableStats } from "../../api.js";
import { POLL_MS, type Query, type Remote, urlPath, useRemote, withQuery } from "../requests.js";

export function tablePath(folder: string, table: string, ...rest: (string | number)[]): string {
  return urlPath("folders", folder, "tables", table, ...rest);
}

/** Refetches the data whenever the folder's job reports progress. */
export function useRefetchOnProgress({ status }: FolderInfo, { mutate }: { mutate(): unknown }): void {
  const stamp = `${status?.status} ${status?.updated_at}`;
  const seen = useRef(stamp);
  const refresh = useEffectEvent(() => mutate());
  useEffect(() => {
    if (seen.current !== stamp) refresh();
    seen.current = stamp;
  }, [stamp]);
}

const indexingPollMs = (reply: { indexing: IndexProgress }): number => (reply.indexing.share < 1 ? POLL_MS / 2 : 0);

export function useList(folder: FolderInfo, table: string, query: Query, keepPreviousData = false): Remote<RowList> {
  const remote = useRemote<RowList>(withQuery(tablePath(folder.name, table), query), {
    pollAfter: (reply) => (reply.isBehind ? POLL_MS : indexingPollMs(reply)),
    keepPreviousData,
  });
  useRefetchOnProgress(folder, remote);
  return remote;
}

/** Fetches a table's statistics, and polls while they are partial: much faster once the list reports `isIndexed`. */
export function useTableStats(folder: FolderInfo, table: TableInfo, isIndexed = false): Remote<TableStats> {
  const remote = useRemote<TableStats>(tablePath(folder.name, table.name, "facts"), {
    pollAfter: (reply) => indexingPollMs(reply) * (isIndexed ? 0.1 : 3),
  });
  useRefetchOnProgress(folder, remote);
  return remote;
}
