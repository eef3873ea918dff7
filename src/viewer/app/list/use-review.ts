import { use } from "react";
import { useSWRConfig } from "swr";
import { useLocation, useSearch } from "wouter";
import { plural } from "../../../support/text.js";
import type { DecisionRequest, SettleRequest, SettleResult, UndoResult } from "../../api.js";
import { request, urlPath, withQuery } from "../requests.js";
import { AnnounceContext } from "../shell/announce.js";
import { tablePath } from "./table-data.js";
import { unlessKeysIgnored } from "./use-key-guard.js";

/** Returns a function that refetches everything shown from the folder's tables. */
function useRefresh(folder: string): () => Promise<unknown> {
  const { mutate } = useSWRConfig();
  return () => mutate((key) => typeof key === "string" && key.startsWith(urlPath("folders", folder, "tables")));
}

export function useDecide(folder: string, table: string, number: number): (decision: DecisionRequest) => Promise<void> {
  const refresh = useRefresh(folder);
  return async (decision) => {
    await request(tablePath(folder, table, number), decision);
    await refresh();
  };
}

/** Returns a function that keeps, rejects or discards lapsed decisions. */
export function useSettle(folder: string, table: string): (choice: SettleRequest) => Promise<void> {
  const search = useSearch();
  const refresh = useRefresh(folder);
  const announce = use(AnnounceContext);
  return async (choice) => {
    try {
      const { settled, left } = await request<SettleResult>(
        withQuery(tablePath(folder, table, "settle"), search),
        choice,
      );
      const unfit = `On ${plural(left, "row")}, an edit no longer fits: edit again, reject or discard.`;
      const done = `Decided on ${plural(settled, "row")}. To take that back, press u.`;
      announce([settled > 0 && done, left > 0 && unfit].filter(Boolean).join(" "), left > 0);
      await refresh();
    } catch (error) {
      announce((error as Error).message, true);
    }
  };
}

/** Returns a function that undoes the folder's last decision and goes to its row. */
export function useUndo(folder: string): () => Promise<void> {
  const [path, navigate] = useLocation();
  const search = useSearch();
  const refresh = useRefresh(folder);
  const announce = use(AnnounceContext);
  return async () => {
    const confirm = unlessKeysIgnored(announce);
    try {
      const { decision, rows, table, number } = await request<UndoResult>(urlPath("folders", folder, "undo"), {});
      const what = rows > 1 ? `the decisions on ${plural(rows, "row")}` : `${decision.action} ${decision.row_id}`;
      confirm(`Undone: ${what}.`);
      if (table && number)
        navigate(withQuery(urlPath(folder, table, number), path.split("/")[2] === table ? search : ""));
      await refresh();
    } catch (error) {
      announce((error as Error).message, true);
    }
  };
}
