import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, resolve } from "node:path";
import { STATE_FOLDER } from "../jobs/state/state-folder.js";
import { writeWhole } from "../support/files.js";
import { launcherArgs, TRAINER_MODULE } from "./launcher.js";
import type { TrainSettings } from "./options.js";
import { runPython, type TrainerEvent } from "./python-run.js";
import type { Recipe } from "./recipe.js";
import type { StagePlan } from "./report.js";
import { LOGS_FOLDER, modelFolderOf, WORK_FOLDER } from "./train-folder.js";

type Listener = (event: TrainerEvent) => void;

/** The Python side of one training, as this machine runs it. */
export class Trainer {
  readonly workFolder: string;
  private readonly jobFile: string;
  private stages: readonly StagePlan[] = [];

  constructor(
    private readonly recipe: Recipe,
    private readonly settings: TrainSettings,
    private readonly places: { python: string; base: string; out: string },
  ) {
    this.workFolder = resolve(places.out, STATE_FOLDER, WORK_FOLDER);
    this.jobFile = join(this.workFolder, "job.json");
  }

  /** The plan of each stage in the last run. */
  previousPlans(): Map<string, StagePlan> {
    const stages: StagePlan[] = existsSync(this.jobFile) ? JSON.parse(readFileSync(this.jobFile, "utf8")).stages : [];
    return new Map(stages.map((stage) => [stage.name, stage]));
  }

  /** Runs a function of the task's `steps.py` in one process. */
  runFunction(step: string, options: Record<string, unknown> = {}, onEvent?: Listener): Promise<void> {
    const file = join(this.workFolder, `${step}-job.json`);
    writeWhole(file, this.jobText(options));
    // A cluster may set this for every program that it starts.
    return this.run(["-m", TRAINER_MODULE, file, step], { WORLD_SIZE: undefined }, onEvent);
  }

  /** Only the first machine writes the job. The others read it from the folder that they share. */
  savePlan(stages: readonly StagePlan[]): void {
    this.stages = stages;
    writeWhole(this.jobFile, this.jobText());
  }

  async runStage(name: string, processes: number, onEvent: Listener): Promise<void> {
    const isRl = this.recipe.stages.some((stage) => stage.name === name && stage.rollouts !== undefined);
    const rewards = isRl ? await this.recipe.serveRewards() : undefined;
    const share = String(Math.max(1, Math.floor(availableParallelism() / processes)));
    const env = {
      RECAPKIT_URL: rewards?.url,
      RECAPKIT_TOKEN: rewards?.token,
      // PyTorch's launcher would leave each process one thread.
      ...(processes > 1 && { OMP_NUM_THREADS: process.env.OMP_NUM_THREADS ?? share }),
    };
    try {
      await this.run([...launcherArgs(this.settings, processes), this.jobFile, name], env, onEvent);
    } finally {
      await rewards?.close();
    }
  }

  private run(args: string[], env: Record<string, string | undefined>, onEvent?: Listener): Promise<void> {
    const { signal, onNotice, dryRun, machineRank } = this.settings;
    // Only the first machine holds the folder, so the others write nothing of their own to it.
    const log = dryRun || machineRank > 0 ? undefined : join(this.workFolder, LOGS_FOLDER, "trainer.log");
    if (log) mkdirSync(dirname(log), { recursive: true });
    return runPython({ python: this.places.python, args, env, log, signal, onNotice, onEvent });
  }

  /** As `job.py` reads it. */
  private jobText(options: Record<string, unknown> = {}): string {
    const { recipe, settings, workFolder: work } = this;
    const { base, out } = this.places;
    const targets = recipe.stages.map(({ name }) => resolve(out, modelFolderOf(name, recipe.stages)));
    return JSON.stringify({
      task: recipe.task,
      base,
      out: resolve(out),
      work,
      stage_names: recipe.stages.map(({ name }) => name),
      stages: this.stages.map(({ rows, tokens, memory_estimate, ...stage }, at) => ({
        ...stage,
        base: targets[at - 1] ?? base,
        target: targets[at],
      })),
      seed: settings.seed,
      lora_rank: settings.lora ?? null,
      precision: settings.precision ?? null,
      gradient_checkpointing: settings.gradientCheckpointing,
      save_steps: settings.saveSteps,
      log_to: settings.logTo,
      trainer_args: settings.trainerArgs,
      options: { max_tokens: settings.maxTokens ?? null, ...recipe.pythonOptions, ...options },
    });
  }
}
