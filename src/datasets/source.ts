/** One file of an input. */
export interface Source {
  /** As the user knows it. */
  name: string;
  /** In bytes; 0 for a pipe. */
  size: number;
  /** Downloads the file if need be. Undefined for standard input. */
  localPath(signal?: AbortSignal): Promise<string | undefined>;
}

export const STANDARD_INPUT = "standard input";
