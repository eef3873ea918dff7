import { constants } from "node:os";
import { ERROR_CODES, type ErrorCode } from "./error-codes.js";

/** The job cannot run, or cannot go on. The message gives the cause and the remedy. */
export class RecapkitError extends Error {
  override readonly name = "RecapkitError";
  /** Stable and snake_case, such as `bad_key` or `folder_in_use`. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Why one row has no result. Plain data, so that it can cross threads and be stored. */
export interface Fault {
  cause: string;
  message: string;
}

/** One row cannot be done. The job records it and goes on. */
export class RowError extends Error {
  override readonly name = "RowError";
  readonly fault: Fault;

  constructor(cause: string, message: string) {
    super(message);
    this.fault = { cause, message };
  }
}

/** The fault of a row. Any other error is thrown on, since it is not the row's. */
export function faultOf(error: unknown): Fault {
  if (error instanceof RowError) return error.fault;
  throw error;
}

/** For a command that has only one row, or cannot go on without this one. */
export function fatalError({ cause, message }: Fault, options?: ErrorOptions): RecapkitError {
  return new RecapkitError(ERROR_CODES.find((code) => code === cause) ?? "internal_error", message, options);
}

/** For the loop over a whole input: a fault of ours on one odd row should not end a job of days. */
export function anyFaultOf(error: unknown): Fault {
  if (error instanceof RowError) return error.fault;
  return { cause: "internal_error", message: `${messageOf(error)}. Please report this, with the row.` };
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A name with two addresses fails twice, with no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  // fetch says only "fetch failed"; the reason is its cause.
  return error.cause instanceof Error && error.cause.message ? messageOf(error.cause) : error.message;
}

/**
 * The first `code` in an error's chain of causes. The type lists the codes worth comparing with, so that a misspelt
 * one does not compile: recapkit's own, and those of Node and SQLite, such as ECONNREFUSED.
 */
export function codeOf(error: unknown): ErrorCode | `E${string}` | `SQLITE_${string}` | undefined {
  if (!(error instanceof Error)) return undefined;
  // Node has no name for a spent disk quota, which is how shared storage fills.
  if ("errno" in error && error.errno === -constants.errno.EDQUOT) return "EDQUOT";
  return "code" in error && typeof error.code === "string" ? (error.code as ErrorCode) : codeOf(error.cause);
}

/** Whether the disk or the run's state failed, and not the work in hand. */
export function isStorageFault(error: unknown): boolean {
  return /^(?:SQLITE|ENOSPC|EDQUOT|EROFS)/.test(codeOf(error) ?? "");
}

/** What a user is told of an error that ends a command. */
export function describeError(error: unknown): { code: ErrorCode; message: string } {
  if (error instanceof RecapkitError) return { code: error.code, message: error.message };
  const code = codeOf(error) ?? "";
  if (["ENOSPC", "EDQUOT", "SQLITE_FULL"].includes(code)) {
    return {
      code: "disk_full",
      message: "The disk is full. Free some space and run the same command; nothing stored is lost.",
    };
  }
  if (/^(?:E[A-Z]+$|SQLITE_)/.test(code)) return { code: "system_error", message: messageOf(error) };
  return { code: "internal_error", message: error instanceof Error && error.stack ? error.stack : String(error) };
}
