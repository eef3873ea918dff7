import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { execa } from "execa";
import type { Place } from "../datasets/rows.js";
import { type Fault, RecapkitError } from "../support/errors.js";
import { PYTHON_PROJECT, pythonVariables } from "./environment.js";
import type { StepMetrics, TrainingFacts } from "./report.js";

/** What the trainer reports to its caller. */
export type TrainerEvent =
  | { event: "row"; id: string; place: Place; tokens: Record<string, number>; fault: Fault | null }
  | ({ event: "model" } & TrainingFacts)
  | { event: "step"; figures: StepMetrics };

/** Every message that Python prints, as a line of JSON after `MESSAGE_PREFIX`. */
type TrainerMessage =
  | TrainerEvent
  | { event: "training"; stop_file: string }
  | { event: "notice"; message: string }
  | ({ event: "error" } & PythonError);

interface PythonError {
  kind: string;
  message: string;
  /** True where recapkit's own Python code raised it, with a message meant for the user. */
  is_ours: boolean;
}

export interface PythonRun {
  python: string;
  args: string[];
  /** The file that receives all other output of Python and its libraries. */
  log?: string;
  env?: Record<string, string | undefined>;
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
  onEvent?: (event: TrainerEvent) => void;
}

const MESSAGE_PREFIX = "@recapkit ";
const SHOWN_LINES = 15;
const MEMORY_ADVICE =
  "Add --gradient-checkpointing or --offload, or lower --micro-batch, and the run goes on. In RL, lower --vllm-gpu-memory-utilization, or without vLLM --rollout-batch. Or start again with --sharding fsdp, --lora or a lower --max-tokens.";

/**
 * Runs the trainer as a child process, and relays its events. The child exits when its stdin closes, so it never
 * outlives this process. Once training has begun, an abort lets it finish and save the current step.
 */
export async function runPython({ python, args, log, env, signal, onNotice, onEvent }: PythonRun): Promise<void> {
  signal?.throwIfAborted();
  const child = execa(python, args, {
    // Detaching keeps Ctrl-C from killing the child before it has saved.
    detached: true,
    buffer: false,
    reject: false,
    env: { ...pythonVariables(), TRL_EXPERIMENTAL_SILENCE: "1", ...env },
  });
  const lastLines: string[] = [];
  let error: PythonError | undefined;
  let stopFile: string | undefined;
  const stop = (): void => {
    if (stopFile && tryCreateStopFile(stopFile)) {
      onNotice?.("Stopping once this step is finished and saved. Ctrl-C again stops at once.");
      return;
    }
    child.stdin.destroy();
    child.kill();
  };
  signal?.addEventListener("abort", stop);
  const handleLine = (line: string): void => {
    if (line.startsWith(MESSAGE_PREFIX)) {
      const message: TrainerMessage = JSON.parse(line.slice(MESSAGE_PREFIX.length));
      if (message.event === "error") error ??= message;
      else if (message.event === "training") stopFile = message.stop_file;
      else if (message.event === "notice") onNotice?.(message.message);
      else onEvent?.(message);
    } else if (line.trim() !== "") {
      if (log) appendFileSync(log, `${line}\n`);
      if (lastLines.push(line) > SHOWN_LINES) lastLines.shift();
    }
  };
  const readLines = async (input: NodeJS.ReadableStream): Promise<void> => {
    for await (const line of createInterface({ input })) handleLine(line);
  };
  try {
    await Promise.all([child, readLines(child.stdout), readLines(child.stderr)]);
  } finally {
    signal?.removeEventListener("abort", stop);
    child.stdin.destroy();
  }
  const result = await child;
  signal?.throwIfAborted();
  if (result.code !== undefined)
    throw new RecapkitError(
      "no_python",
      `${python} cannot be run (${result.code}). Name another with --python, or none.`,
    );
  if (result.failed) throw toTrainerError(error, result.signal, lastLines, { python, log });
}

/** Creates the file whose existence tells the trainer to stop after the current step. */
function tryCreateStopFile(file: string): boolean {
  try {
    writeFileSync(file, "");
    return true;
  } catch {
    // The stage has ended and its folder is gone, or the disk is full.
    return false;
  }
}

function toTrainerError(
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
  const outOfMemory = (what: string): RecapkitError => new RecapkitError("out_of_memory", `${what} ${MEMORY_ADVICE}`);
  if (/out of memory|can't allocate memory/i.test(error?.message ?? "") || error?.kind === "MemoryError")
    return outOfMemory("The trainer ran out of memory.");
  if (signal === "SIGKILL") return outOfMemory("The trainer was killed, most often for lack of memory.");
  const cause = error ? [`${error.kind}: ${error.message}`] : lastLines;
  const advice = log ? [`${log} has more. The same command goes on from the last checkpoint.`] : [];
  return new RecapkitError("trainer_failed", ["The trainer failed:", ...cause, ...advice].join("\n"));
}
