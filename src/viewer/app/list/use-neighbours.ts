import { useLocation, useSearch } from "wouter";
import type { Neighbours } from "../../api.js";
import { pathOf, request, useRemote, withQuery } from "../requests.js";
import { tablePath } from "./table-data.js";

type Side = "previous" | "next";

/** The row that each was reached from, which a decision may since have taken out of the list. */
const cameFrom = new Map<string, number>();

interface Moves extends Partial<Neighbours> {
  /** The list, at the page that has this row. */
  list: string;
  linkTo(other: number): string;
  /** False at the end of the list. */
  step(side: Side): Promise<boolean>;
}

/** A row's place in the list that the URL describes. It is asked once the row `isShown`, since a search may take long. */
export function useNeighbours(folder: string, table: string, number: number, isShown: boolean): Moves {
  const [, navigate] = useLocation();
  const query = new URLSearchParams(useSearch());
  query.delete("page");
  const path = withQuery(tablePath(folder, table, number, "neighbours"), query.toString());
  const linkTo = (other: number): string => withQuery(pathOf(folder, table, other), query.toString());
  const found = useRemote<Neighbours>(isShown ? path : null).data;
  const sides = { previous: cameFrom.get(linkTo(number)) ?? found?.previous, next: found?.next };
  // Fetched ahead, so that it is there by the next key.
  useRemote(sides.next ? tablePath(folder, table, sides.next) : null);

  const page = found && found.page > 1 ? { page: String(found.page) } : undefined;
  return {
    ...found,
    ...sides,
    linkTo,
    list: withQuery(pathOf(folder, table), { ...Object.fromEntries(query), ...page }),
    async step(side) {
      const other = sides[side] ?? (await request<Neighbours>(path).catch(() => undefined))?.[side];
      if (other && side === "next") cameFrom.set(linkTo(other), number);
      if (other) navigate(linkTo(other));
      return Boolean(other);
    },
  };
}
