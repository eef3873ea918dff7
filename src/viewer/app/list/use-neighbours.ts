import { useLocation, useSearch } from "wouter";
import type { Neighbours } from "../../api.js";
import { request, urlPath, useRemote, withQuery } from "../requests.js";
import { tablePath } from "./table-data.js";

type Side = "previous" | "next";

/** Maps a row's link to the row that the user came from, which a decision may since have filtered out of the list. */
const cameFrom = new Map<string, number>();

interface RowNavigation extends Partial<Neighbours> {
  /** The link to the page of the list that has this row. */
  list: string;
  linkTo(other: number): string;
  /** Goes to the previous or next row. Resolves to false at the end of the list. */
  step(side: Side): Promise<boolean>;
}

/** Finds a row's position in the filtered list. A search can be slow, so the request waits until the row `isShown`. */
export function useNeighbours(folder: string, table: string, number: number, isShown: boolean): RowNavigation {
  const [, navigate] = useLocation();
  const query = new URLSearchParams(useSearch());
  query.delete("page");
  const path = withQuery(tablePath(folder, table, number, "neighbours"), query);
  const linkTo = (other: number): string => withQuery(urlPath(folder, table, other), query);
  const found = useRemote<Neighbours>(isShown ? path : null).data;
  const sides = { previous: cameFrom.get(linkTo(number)) ?? found?.previous, next: found?.next };
  // Prefetches the next row.
  useRemote(sides.next ? tablePath(folder, table, sides.next) : null);

  const page = found && found.page > 1 ? { page: String(found.page) } : undefined;
  return {
    ...found,
    ...sides,
    linkTo,
    list: withQuery(urlPath(folder, table), { ...Object.fromEntries(query), ...page }),
    async step(side) {
      const other = sides[side] ?? (await request<Neighbours>(path).catch(() => undefined))?.[side];
      if (other && side === "next") cameFrom.set(linkTo(other), number);
      if (other) navigate(linkTo(other));
      return Boolean(other);
    },
  };
}
