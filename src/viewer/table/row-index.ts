import type { RowReview } from "../../datasets/review/decisions.js";
import { Database, type SqlValue } from "../../jobs/state/sqlite.js";
import type { Cell, Column, ListedRow, ListQuery, Neighbours, TableStats } from "../api.js";
import { type Entry, searchable } from "./entries.js";

export type StoredRow = Pick<Entry, "id" | "key" | "place" | "fault" | "offset" | "body">;
type ListedEntry = Omit<ListedRow, "review" | "isLapsed"> & { key: string | null };
export type IndexedRow = { number: number; key: string };

/** `before` counts the matching rows that come earlier in the list. */
type NeighbourRows = Pick<Neighbours, "previous" | "next"> & { before: number; isMatch: boolean };

const MAX_SEARCH_WORDS = 12;
const MAX_CATEGORIES = 100;

const REVIEW_CONDITIONS: Record<NonNullable<ListQuery["review"]>, string> = {
  accepted: "key IN (SELECT key FROM reviews WHERE verdict = 'accepted')",
  rejected: "key IN (SELECT key FROM reviews WHERE verdict = 'rejected')",
  edited: "key IN (SELECT key FROM reviews WHERE edited)",
  unreviewed: "key IS NOT NULL AND key NOT IN (SELECT key FROM reviews WHERE verdict IS NOT NULL)",
  lapsed: "key IN lapsed",
};

/** A table's row summaries in SQLite. Sortable cells are stored apart from the texts, which keeps scans short. */
export class RowIndex {
  private readonly db: Database;
  /** The search whose matches are in the `found` table, and the last row that it has covered. */
  private searched = { text: "", upTo: 0 };
  private reviews: ReadonlyMap<string, RowReview> = new Map();
  /** Caches `findByName` until more rows are added. */
  private readonly byName = new Map<string, IndexedRow[]>();
  rows: number;

  constructor(
    path: string,
    private readonly columns: readonly Column[],
  ) {
    this.db = new Database(path, 1000);
    const cells = columns.map((_, at) => `, c${at}`).join("");
    // The index can be rebuilt, so durability is turned off.
    this.db.exec(`
      PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_size = -24000;
      CREATE TABLE IF NOT EXISTS rows (number INTEGER PRIMARY KEY, key TEXT, grouping TEXT${cells});
      CREATE INDEX IF NOT EXISTS by_key ON rows (key);
      CREATE INDEX IF NOT EXISTS by_group ON rows (grouping) WHERE grouping IS NOT NULL;
      CREATE TABLE IF NOT EXISTS texts (number INTEGER PRIMARY KEY, searched TEXT);
      CREATE TABLE IF NOT EXISTS details (number INTEGER PRIMARY KEY, id TEXT, title TEXT, stored TEXT);
      CREATE TABLE IF NOT EXISTS names (name TEXT, number INTEGER, PRIMARY KEY (name, number)) WITHOUT ROWID;
      CREATE TEMP TABLE lapsed (key TEXT PRIMARY KEY);
      CREATE TEMP TABLE reviews (key TEXT PRIMARY KEY, verdict TEXT, edited INTEGER);
      CREATE TEMP TABLE found (number INTEGER PRIMARY KEY);`);
    this.rows = this.db.value<number>("SELECT max(number) FROM rows") ?? 0;
  }

  add(entries: readonly Entry[]): void {
    const insert = `INSERT INTO rows VALUES (?, ?, ?${", ?".repeat(this.columns.length)})`;
    this.db.transaction(() => {
      for (const [at, entry] of entries.entries()) {
        const { id, title, searched, cells, key, names, group, place, fault, offset, body } = entry;
        const number = this.rows + at + 1;
        const values = this.columns.map(({ name }) => toSqlValue(cells[name] ?? null));
        this.db.run(insert, number, key, toSqlValue(group), ...values);
        this.db.run("INSERT INTO texts VALUES (?, ?)", number, searched);
        this.db.run("INSERT INTO names SELECT value, ? FROM json_each(?)", number, JSON.stringify(names));
        const stored = JSON.stringify({ id, key, place, fault, offset, body } satisfies StoredRow);
        this.db.run("INSERT INTO details VALUES (?, ?, ?, ?)", number, id, title, stored);
      }
    });
    this.rows += entries.length;
    this.byName.clear();
  }

  /** Loads reviews by row key, for the filters. `lapsed` has the keys of rows that have changed since their review. */
  setReviews(reviews: ReadonlyMap<string, RowReview>, lapsed: ReadonlyMap<string, unknown>): void {
    if (reviews === this.reviews) return;
    this.reviews = reviews;
    const rows = [...reviews].map(([key, { verdict, edits }]) => [key, verdict, Object.keys(edits).length]);
    this.db.exec("DELETE FROM reviews; DELETE FROM lapsed");
    this.db.run("INSERT INTO lapsed SELECT value FROM json_each(?)", JSON.stringify([...lapsed.keys()]));
    const insert = "INSERT INTO reviews SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?)";
    this.db.run(insert, JSON.stringify(rows));
  }

  stored(number: number): StoredRow | undefined {
    const json = this.db.value<string>("SELECT stored FROM details WHERE number = ?", number);
    return json === undefined ? undefined : JSON.parse(json);
  }

  findByKey(key: string): number | undefined {
    return this.db.value<number>("SELECT number FROM rows WHERE key = ? ORDER BY number", key);
  }

  /** Finds rows by one of their `names`: the fingerprints by which a review finds a row that has changed. */
  findByName(name: string): IndexedRow[] {
    const sql = "SELECT number, key FROM names JOIN rows USING (number) WHERE name = ?";
    const found = this.byName.get(name) ?? this.db.all<IndexedRow>(sql, name);
    this.byName.set(name, found);
    return found;
  }

  keys(query: ListQuery): string[] {
    const { test, values } = this.where(query);
    return this.db.all<IndexedRow>(`SELECT DISTINCT key FROM rows WHERE ${test}`, ...values).map(({ key }) => key);
  }

  count(query: ListQuery): number {
    const { test, values } = this.where(query);
    if (test === "1") return this.rows;
    return this.db.value<number>(`SELECT count(*) FROM rows WHERE ${test}`, ...values) ?? 0;
  }

  list(query: ListQuery, limit: number, offset: number): ListedEntry[] {
    const { test, values } = this.where(query);
    const order = this.order(query);
    const page = `SELECT number FROM rows WHERE ${test} ORDER BY ${order} LIMIT ? OFFSET ?`;
    const sql = `SELECT rows.*, id, title FROM rows JOIN details USING (number) WHERE number IN (${page}) ORDER BY ${order}`;
    return this.db.all<ListedEntry & Record<string, Cell>>(sql, ...values, limit, offset).map((row) => ({
      number: row.number,
      id: row.id,
      title: row.title,
      key: row.key,
      cells: Object.fromEntries(this.columns.map(({ name }, at) => [name, row[`c${at}`]])),
    }));
  }

  /** Finds the matching rows around a row. That row need not match: a review may just have excluded it. */
  neighbours(query: ListQuery, number: number): NeighbourRows {
    const { test, values } = this.where(query);
    const order = this.order(query);
    const sides = "lag(number) OVER along AS previous, lead(number) OVER along AS next";
    const window = `SELECT number, ${sides}, row_number() OVER along - 1 AS before FROM rows`;
    const ranked = `${window} WHERE (${test}) OR number = ? WINDOW along AS (ORDER BY ${order})`;
    const subquery = (pick: string, sign: string): string =>
      `(SELECT ${pick}(number) FROM rows WHERE ${test} AND number ${sign} ?)`;
    const parameters = [...values, number];
    const sorted = `SELECT previous, next, before FROM (${ranked}) WHERE number = ?`;
    const unsorted = `SELECT ${subquery("max", "<")} AS previous, ${subquery("min", ">")} AS next, ${subquery("count", "<")} AS before`;
    const [found] = query.sort
      ? this.db.all<NeighbourRows>(sorted, ...parameters, number)
      : this.db.all<NeighbourRows>(unsorted, ...parameters, ...parameters, ...parameters);
    const isMatch = this.db.value(`SELECT 1 FROM rows WHERE ${test} AND number = ?`, ...parameters) !== undefined;
    return { previous: found?.previous ?? null, next: found?.next ?? null, before: found?.before ?? 0, isMatch };
  }

  /** A column's most common values, with their counts. */
  categories(column: string): TableStats["categories"][string] {
    const cell = this.sqlColumn(column);
    const counted = `SELECT CAST(${cell} AS TEXT) AS value, count(*) AS rows FROM rows WHERE ${cell} IS NOT NULL`;
    return this.db.all(`${counted} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ${MAX_CATEGORIES}`);
  }

  isFilled(column: string): boolean {
    return this.db.value(`SELECT 1 FROM rows WHERE ${this.sqlColumn(column)} != 0`) !== undefined;
  }

  numbers(column: string): number[] {
    const cell = this.sqlColumn(column);
    const sql = `SELECT json_group_array(${cell}) FROM rows WHERE ${cell} IS NOT NULL`;
    return JSON.parse(this.db.value<string>(sql) ?? "");
  }

  close(): void {
    this.db.close();
  }

  /** Columns are named by position in SQL, so a column's name cannot inject anything. */
  private sqlColumn(column: string): string {
    return `c${this.columns.findIndex(({ name }) => name === column)}`;
  }

  private order({ sort }: ListQuery): string {
    return sort ? `${this.sqlColumn(sort.column)} ${sort.isDescending ? "DESC" : "ASC"} NULLS LAST, number` : "number";
  }

  private where({ search, filters, review, group }: ListQuery): { test: string; values: SqlValue[] } {
    const tests = filters.map(
      ({ column, test }) => `${this.sqlColumn(column)} ${{ is: "=", min: ">=", max: "<=" }[test]} ?`,
    );
    const values: SqlValue[] = filters.map(({ value }) => toSqlValue(value));
    if (group !== undefined) {
      tests.push("grouping = ?");
      values.push(toSqlValue(group));
    }
    if (review) tests.push(REVIEW_CONDITIONS[review]);
    if (search.trim() !== "") {
      this.runSearch(search);
      tests.push("number IN found");
    }
    return { test: tests.join(" AND ") || "1", values };
  }

  /** Fills the `found` table with a search's matches. Repeating the search scans only the rows added since. */
  private runSearch(text: string): void {
    if (text !== this.searched.text) {
      this.db.exec("DELETE FROM found");
      this.searched = { text, upTo: 0 };
    }
    const words = searchable(text)
      .split(/[\s\p{Cc}]+/u)
      .filter(Boolean)
      .slice(0, MAX_SEARCH_WORDS);
    const tests = words.map(() => " AND instr(searched, ?)").join("");
    this.db.run(`INSERT INTO found SELECT number FROM texts WHERE number > ?${tests}`, this.searched.upTo, ...words);
    this.searched.upTo = this.rows;
  }
}

/** Makes a value safe for SQLite, which would cut a text off at a NUL. */
function toSqlValue(cell: Cell): Cell {
  if (typeof cell === "number") return Number.isFinite(cell) ? cell : null;
  return cell?.replaceAll("\0", "").toWellFormed() ?? null;
}
