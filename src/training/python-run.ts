import { appendFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import type { Place } from "../datasets/rows.js";
import { type Fault, RecapkitError } from "../support/errors.js";
import { PYTHON_PROJECT } from "./environment.js";
import type { StepMetrics, TrainingFacts } from "./report.js";

export type TrainerEvent =
  | { event: "row"; id: string; place: Place; tokens: Record<string, number>; fault: Fault | null }
  | ({ event: "model" } & TrainingFacts)
  | { event: "step"; figures: StepMetrics };

type Said =
  | TrainerEvent
  | { event: "training"; stop_file: string }
  | { event: "notice"; message: string }
  | ({ event: "error" } & PythonError);

interface PythonError {
  kind: string;
  message: string;
  is_ours: boolean;
}

export interface PythonRun {
  python: string;
  args: string[];
  /** Gets all that the libraries print. */
  log?: string;
  env?: Record<string, string | undefined>;
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
  onEvent?: (event: TrainerEvent) => void;
}

const MARK = "@recapkit ";
const SHOWN_LINES = 15;
const LESS_MEMORY =
  "Lower --micro-batch, or in RL --rollout-batch, and the run goes on. Or start again with --lora, shorter rows, or a model sharded by --accelerate-config.";

/**
 * Runs one step of the trainer. Its stdin stays open, and it ends itself when that closes. Once it is training, an abort lets
 * it finish and save the step under way.
 */
export async function runPython({ python, args, log, env, signal, onNotice, onEvent }: PythonRun): Promise<void> {
  signal?.throwIfAborted();
  const child = execa(python, args, {
    // Out of the terminal's process group, where Ctrl-C would end it before it had saved.
    detached: true,
    buffer: false,
    reject: false,
    env: {
      PYTHONPATH: [join(PYTHON_PROJECT, "src"), process.env.PYTHONPATH].filter(Boolean).join(delimiter),
      // The first keeps a folder of the user's, such as datasets/, from standing in for a package.
      PYTHONSAFEPATH: "1",
      PYTHONUTF8: "1",
      PYTHONUNBUFFERED: "1",
      HF_HUB_DISABLE_PROGRESS_BARS: "1",
      HF_HUB_DISABLE_TELEMETRY: "1",
      TRL_EXPERIMENTAL_SILENCE: "1",
      ...env,
    },
  });
  const lastLines: string[] = [];
  let error: PythonError | undefined;
  let stopFile: string | undefined;
  const stop = (): void => {
    if (stopFile && wasMade(stopFile)) {
      onNotice?.("Stopping once this step is finished and saved. Ctrl-C again stops at once.");
      return;
    }
    child.stdin.destroy();
    child.kill();
  };
  signal?.addEventListener("abort", stop);
  const hear = (line: string): void => {
    if (line.startsWith(MARK)) {
      const said: Said = JSON.parse(line.slice(MARK.length));
      if (said.event === "error") error ??= said;
      else if (said.event === "training") stopFile = said.stop_file;
      else if (said.event === "notice") onNotice?.(said.message);
      else onEvent?.(said);
    } else if (line.trim() !== "") {
      if (log) appendFileSync(log, `${line}\n`);
      if (lastLines.push(line) > SHOWN_LINES) lastLines.shift();
    }
  };
  const listen = async (input: NodeJS.ReadableStream): Promise<void> => {
    for await (const line of createInterface({ input })) hear(line);
  };
  try {
    await Promise.all([child, listen(child.stdout), listen(child.stderr)]);
  } finally {
    signal?.removeEventListener("abort", stop);
    child.stdin.destroy();
  }
  const ended = await child;
  signal?.throwIfAborted();
  if (ended.code !== undefined)
    throw new RecapkitError(
      "no_python",
      `${python} cannot be run (${ended.code}). Name another with --python, or none.`,
    );
  if (ended.failed) throw explain(error, ended.signal, lastLines, { python, log });
}

function wasMade(file: string): boolean {
  try {
    writeFileSync(file, "");
    return true;
  } catch {
    // The stage has ended and its folder is gone, or the disk is full.
    return false;
  }
}

function explain(
  error: PythonError | undefined,
  signal: string | undefined,
  lastLines: string[],
  { python, log }: Pick<PythonRun, "python" | "log">,
): RecapkitError {
  if (error?.is_ours) return new RecapkitError("cannot_train", error.message);
  if (error?.kind === "ModuleNotFoundError")
    return new RecapkitError(
      "no_python",
      `${python}: ${error.message}. Install "${PYTHON_PROJECT}[train]" in it, or leave out --python and RECAPKIT_PYTHON.`,
    );
  if (/out of memory|can't allocate memory/i.test(error?.message ?? "") || error?.kind === "MemoryError")
    return new RecapkitError("out_of_memory", `The trainer ran out of memory. ${LESS_MEMORY}`);
  if (signal === "SIGKILL")
    return new RecapkitError("out_of_memory", `The trainer was killed, most often for lack of memory. ${LESS_MEMORY}`);
  const cause = error ? [`${error.kind}: ${error.message}`] : lastLines;
  const advice = log ? [`${log} has more. The same command goes on from the last checkpoint.`] : [];
  return new RecapkitError("trainer_failed", ["The trainer failed:", ...cause, ...advice].join("\n"));
}
