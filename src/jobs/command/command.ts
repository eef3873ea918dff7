import type { z } from "zod";
import type { OptionShape, OptionsOf } from "../../support/options/declare.js";
import type { Progress } from "../output/progress.js";

export const EXIT = { done: 0, faults: 1, couldNotRun: 2, interrupted: 130 } as const;

/** Connects a library function to the terminal: Ctrl-C, the progress bar and notices on stderr. */
export interface Hooks {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
  onNotice: (message: string) => void;
}

/** What a command prints, and whether it exits with 1. */
export interface Outcome {
  /** What `--json` prints. */
  document: object;
  /** What is printed otherwise: paragraphs, of which the empty ones are left out. */
  sections: (string | false | undefined)[];
  hasFaults?: boolean;
  /** For a server, which goes on after its address is printed. */
  afterPrinting?(): void;
}

interface CommandOf<Shape extends OptionShape, Flags extends OptionShape> {
  /** The text at the top of `--help`; the definition's summary by default. */
  description?: string;
  /** The library function's options. Each becomes a flag or an argument. */
  options: z.ZodObject<Shape, z.core.$strict>;
  /** Flags that the library function does not take, such as `--estimate`. Every command has `--json`. */
  flags?: Flags;
  /** The flags that most uses need. `--help` lists them first. */
  common?: NoInfer<keyof Shape | keyof Flags>[];
  /** For the notices after Ctrl-C: whether the same command goes on from there, and whether replies may be in flight. */
  interrupt?: { resumes?: boolean; awaitsReplies?: boolean };
  /** `options` are as the user gave them, with the hooks that they declare. The library function validates them. */
  run(options: OptionsOf<Shape>, flags: OptionsOf<Flags> & { json?: boolean }, hooks: Hooks): Promise<Outcome>;
}

export type Command = CommandOf<OptionShape, OptionShape>;

/** Types `run` from the declared options. */
export function defineCommand<Shape extends OptionShape, Flags extends OptionShape = Record<never, never>>(
  command: CommandOf<Shape, Flags>,
): Command {
  return command as unknown as Command;
}
