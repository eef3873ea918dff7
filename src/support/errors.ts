import { constants } from "node:os";
import { ERROR_CODES, type ErrorCode } from "./error-codes.js";

/** An error that stops a whole command. The message gives the cause and the remedy. */
export class RecapkitError extends Error {
  override readonly name = "RecapkitError";
  /** A stable name such as `bad_key` or `folder_in_use`. docs/errors.md lists them all. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** One row's recorded failure. It is plain data, so that it can be stored and sent between threads. */
export interface Fault {
  cause: string;
  message: string;
}

/** An error that fails only one row. The job records its fault and continues. */
export class RowError extends Error {
  override readonly name = "RowError";
  readonly fault: Fault;

  constructor(cause: string, message: string) {
    super(message);
    this.fault = { cause, message };
  }
}

/** Returns the fault of a `RowError`, and rethrows any other error. */
export function rowFaultOrThrow(error: unknown): Fault {
  if (error instanceof RowError) return error.fault;
  throw error;
}

/** Turns a row's fault into an error that stops the command, for a command that cannot go on without that row. */
export function fatalError({ cause, message }: Fault, options?: ErrorOptions): RecapkitError {
  return new RecapkitError(ERROR_CODES.find((code) => code === cause) ?? "internal_error", message, options);
}

/** Turns any error into a row's fault, so that a bug triggered by one odd row does not end a job that takes days. */
export function toRowFault(error: unknown): Fault {
  if (error instanceof RowError) return error.fault;
  return { cause: "internal_error", message: `${messageOf(error)}. Please report this, with the row.` };
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Connecting to a host with several addresses gives an AggregateError with no message of its own.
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
  // Node has no code for an exceeded disk quota, which is how shared storage usually fills up.
  if ("errno" in error && error.errno === -constants.errno.EDQUOT) return "EDQUOT";
  return "code" in error && typeof error.code === "string" ? (error.code as ErrorCode) : codeOf(error.cause);
}

/** Whether the error came from the disk or the run's database, and not from the row being processed. */
export function isStorageError(error: unknown): boolean {
  return /^(?:SQLITE|ENOSPC|EDQUOT|EROFS)/.test(codeOf(error) ?? "");
}

/** The code and message shown to the user for an error that ends a command. */
export function describeError(error: unknown): { code: ErrorCode; message: string } {
  if (error instanceof RecapkitError) return { code: error.code, message: error.message };
  const code = codeOf(error) ?? "";
  if (["ENOSPC", "EDQUOT", "SQLITE_FULL"].includes(code)) {
    const message = "The disk is full. Free some space and run the same command; nothing stored is lost.";
    return { code: "disk_full", message };
  }
  if (/^(?:E[A-Z]+$|SQLITE_)/.test(code)) return { code: "system_error", message: messageOf(error) };
  return { code: "internal_error", message: error instanceof Error && error.stack ? error.stack : String(error) };
}
