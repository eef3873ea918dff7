import { use } from "react";
import { useSWRConfig } from "swr";
import { useLocation, useSearch } from "wouter";
import { plural } from "../../../support/text.js";
import type { DecisionRequest, SettleRequest, SettleResult, UndoResult } from "../../api.js";
import { request, urlPath, withQuery } from "../requests.js";
import { AnnounceContext } from "../shell/announce.js";
import { tablePath } from "./table-data.js";
import { unlessKeysIgnored } from "./use-key-guard.js";

interface ReviewActions {
  decide(number: number, decision: DecisionRequest): Promise<void>;
  /** Keeps, rejects or discards the decisions whose row has changed or gone since it was reviewed. */
  settle(choice: SettleRequest): Promise<void>;
  /** Undoes the folder's last decision, and goes to its row. */
  undo(): Promise<void>;
}

/** Changes a table's review, then refetches what is shown. Only `decide` throws: the others announce their errors. */
export function useReview(folder: string, table: string): ReviewActions {
  const [, navigate] = useLocation();
  const search = useSearch();
  const announce = use(AnnounceContext);
  const { mutate } = useSWRConfig();
  const refresh = (): Promise<unknown> =>
    mutate((key) => typeof key === "string" && key.startsWith(urlPath("folders", folder, "tables")));
  const announceError = (error: Error): void => announce(error.message, true);

  async function decide(number: number, decision: DecisionRequest): Promise<void> {
    await request(tablePath(folder, table, number), decision);
    await refresh();
  }

  async function settle(choice: SettleRequest): Promise<void> {
    const url = withQuery(tablePath(folder, table, "settle"), search);
    const { settled, left } = await request<SettleResult>(url, choice);
    const unfit = `On ${plural(left, "row")}, an edit no longer fits: edit again, reject or discard.`;
    const done = `Decided on ${plural(settled, "row")}. To take that back, press u.`;
    announce([settled > 0 && done, left > 0 && unfit].filter(Boolean).join(" "), left > 0);
    await refresh();
  }

  async function undo(): Promise<void> {
    const announceSuccess = unlessKeysIgnored(announce);
    const { decision, rows, ...row } = await request<UndoResult>(urlPath("folders", folder, "undo"), {});
    const what = rows > 1 ? `the decisions on ${plural(rows, "row")}` : `${decision.action} ${decision.row_id}`;
    announceSuccess(`Undone: ${what}.`);
    if (row.table && row.number)
      navigate(withQuery(urlPath(folder, row.table, row.number), row.table === table ? search : ""));
    await refresh();
  }

  return { decide, settle: (choice) => settle(choice).catch(announceError), undo: () => undo().catch(announceError) };
}
