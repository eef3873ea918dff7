import { use } from "react";
import { useSWRConfig } from "swr";
import { useLocation, useSearch } from "wouter";
import type { DecisionRequest, Undone } from "../../api.js";
import { pathOf, request, withQuery } from "../requests.js";
import { Announce } from "../shell/announce.js";
import { tablePath } from "./table-data.js";
import { unlessKeysRefused } from "./use-key-guard.js";

/** Has all that is shown of a folder's tables fetched again. */
function useRefresh(folder: string): () => Promise<unknown> {
  const { mutate } = useSWRConfig();
  return () => mutate((key) => typeof key === "string" && key.startsWith(pathOf("folders", folder, "tables")));
}

export function useDecide(folder: string, table: string, number: number): (decision: DecisionRequest) => Promise<void> {
  const refresh = useRefresh(folder);
  return async (decision) => {
    await request(tablePath(folder, table, number), decision);
    await refresh();
  };
}

/** Takes back the folder's last decision, and goes to its row. */
export function useUndo(folder: string): () => Promise<void> {
  const [path, navigate] = useLocation();
  const search = useSearch();
  const refresh = useRefresh(folder);
  const announce = use(Announce);
  return async () => {
    const confirm = unlessKeysRefused(announce);
    try {
      const { decision, table, number } = await request<Undone>(pathOf("folders", folder, "undo"), {});
      confirm(`Undone: ${decision.action} ${decision.row_id}.`);
      if (table && number)
        navigate(withQuery(pathOf(folder, table, number), path.split("/")[2] === table ? search : ""));
      await refresh();
    } catch (error) {
      announce((error as Error).message, true);
    }
  };
}
