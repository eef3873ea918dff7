import { statSync } from "node:fs";

/** One input file, which may be local, on the hub, or standard input. */
export interface Source {
  /** The name shown in messages. */
  name: string;
  /** In bytes; 0 for a pipe. */
  size: number;
  /** Returns the file's local path, downloading it first if needed. Standard input has none. */
  localPath(signal?: AbortSignal): Promise<string | undefined>;
  /** For a file on the hub: its dataset's log of review decisions, if there is one. */
  reviewLog?: Source;
}

/** The source for a file on this machine. Its size is read from the disk unless the caller already has it. */
export function fileSource(path: string, size: number = statSync(path).size): Source {
  return { name: path, size, localPath: async () => path };
}

export const STANDARD_INPUT = "standard input";
