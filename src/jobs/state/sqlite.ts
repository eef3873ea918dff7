import Libsql from "libsql";
import { codeOf, messageOf, RecapkitError } from "../../support/errors.js";

/** libsql aborts the whole process on a boolean or a lone Buffer, so only these are ever bound. */
export type SqlValue = string | number | null;

/** These statements act on the main database unless they name a schema. Other SQL finds its tables in any schema. */
const NEEDS_SCHEMA = /\b(?:PRAGMA|CREATE (?:TABLE|VIEW|(?:UNIQUE )?INDEX)(?: IF NOT EXISTS)?) /g;

const qualifyWithFile = (sql: string): string => sql.replace(NEEDS_SCHEMA, "$&file.");

/**
 * A small wrapper around the SQLite driver. libsql keeps a connection open until all its statements are garbage
 * collected. So the file is attached to an empty in-memory database instead, and detaching it closes the file at once.
 */
export class Database {
  private readonly db: Libsql.Database;
  private readonly statements = new Map<string, Libsql.Statement<SqlValue[][]>>();

  constructor(
    private readonly path: string,
    busyMs: number,
  ) {
    this.db = new Libsql(":memory:");
    // The main database gets no space, so a table created there by mistake is an error rather than a silent loss.
    this.db.exec(`PRAGMA busy_timeout = ${busyMs}; PRAGMA max_page_count = 1`);
    this.run("ATTACH ? AS file", path);
  }

  exec(sql: string): void {
    this.explainCorruption(() => this.db.exec(qualifyWithFile(sql)));
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.explainCorruption(() => this.prepared(sql).run(values).changes);
  }

  /** The first column of the first row. */
  value<T extends SqlValue>(sql: string, ...values: SqlValue[]): T | undefined {
    return this.explainCorruption(() => this.prepared(sql).raw().get(values) as [T] | undefined)?.[0];
  }

  all<T>(sql: string, ...values: SqlValue[]): T[] {
    return this.explainCorruption(() => this.prepared(sql).all(values) as T[]);
  }

  transaction(work: () => void): void {
    this.exec("BEGIN IMMEDIATE");
    try {
      work();
      this.exec("COMMIT");
    } finally {
      if (this.db.inTransaction) this.exec("ROLLBACK");
    }
  }

  close(): void {
    if (!this.db.open) return;
    if (this.db.inTransaction) this.exec("ROLLBACK");
    // Temporary tables may have a file open too. Changing `temp_store` closes it.
    this.db.exec("DETACH file; PRAGMA temp_store = MEMORY");
    this.statements.clear();
    this.db.close();
  }

  /** Adds the path to errors about corruption, since SQLite's message does not say which file is damaged. */
  private explainCorruption<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (!/^SQLITE_(?:CORRUPT|NOTADB)/.test(codeOf(error) ?? "")) throw error;
      const remedy =
        "Copy it again while no job runs, or repair it with sqlite3's .recover. Without it, its work is done afresh.";
      throw new RecapkitError("damaged_state", `${this.path} is damaged (${messageOf(error)}). ${remedy}`);
    }
  }

  private prepared(sql: string): Libsql.Statement<SqlValue[][]> {
    const statement = this.statements.get(sql) ?? this.db.prepare<SqlValue[][]>(qualifyWithFile(sql));
    this.statements.set(sql, statement);
    return statement;
  }
}
