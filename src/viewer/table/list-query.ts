import { HttpError } from "../../http/errors.js";
import { excerpt } from "../../support/text.js";
import type { Column, ListQuery } from "../api.js";

const REVIEWS = ["accepted", "rejected", "edited", "unreviewed", "lapsed"] as const;

/** Parses the query string of a list's URL. Unknown parameters, such as `page`, are ignored. */
export function parseListQuery(given: Record<string, string>, columns: readonly Column[]): ListQuery {
  const refuse = (part: string): HttpError =>
    new HttpError(400, "bad_request", `This list has no "${excerpt(part)}". Clear the filters.`);
  const known = (name: string): Column => {
    const column = columns.find((each) => each.name === name);
    if (!column) throw refuse(name);
    return column;
  };
  const filters = Object.entries(given).flatMap(([parameter, text]): ListQuery["filters"] => {
    const [, test, name] = /^(is|min|max)\.(.+)/.exec(parameter) ?? [];
    if (!test) return [];
    const value = ["text", "category"].includes(known(name).type) ? text : Number(text);
    if (Number.isNaN(value)) throw refuse(`${parameter}=${text}`);
    return [{ column: name, test: test as "is" | "min" | "max", value }];
  });
  const review = REVIEWS.find((name) => name === given.review);
  if (given.review && !review) throw refuse(given.review);
  const sort = given.sort
    ? { column: known(given.sort.replace(/^-/, "")).name, isDescending: given.sort.startsWith("-") }
    : undefined;
  return { search: given.q ?? "", sort, filters, review, group: given.group };
}
