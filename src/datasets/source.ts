import { statSync } from "node:fs";

/** One file of an input. */
export interface Source {
  /** As the user knows it. */
  name: string;
  /** In bytes; 0 for a pipe. */
  size: number;
  /** Downloads the file if need be. Undefined for standard input. */
  localPath(signal?: AbortSignal): Promise<string | undefined>;
  /** The review decisions of its dataset, where that is on the hub and has some. */
  reviewLog?: Source;
}

/** The source for a file on this machine. Its size is read from the disk unless the caller already has it. */
export function fileSource(path: string, size: number = statSync(path).size): Source {
  return { name: path, size, localPath: async () => path };
}

export const STANDARD_INPUT = "standard input";
