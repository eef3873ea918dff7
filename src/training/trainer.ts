import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, resolve } from "node:path";
import { writeAtomically } from "../support/files.js";
import { launcherArgs, TRAINER_MODULE } from "./launcher.js";
import type { TrainSettings } from "./options.js";
import { runPython, type TrainerEvent } from "./python-run.js";
import type { Recipe } from "./recipe.js";
import type { StagePlan } from "./report.js";
import { LOGS_FOLDER, modelFolderOf, workFolderOf } from "./train-folder.js";

type Listener = (event: TrainerEvent) => void;

/** Runs the Python trainer on this machine, and writes the job files that it reads. */
export class Trainer {
  readonly workFolder: string;
  private readonly jobFile: string;
  private stages: readonly StagePlan[] = [];

  constructor(
    readonly recipe: Recipe,
    private readonly settings: TrainSettings,
    private readonly paths: { python: string; base: string; out: string },
  ) {
    this.workFolder = workFolderOf(paths.out);
    this.jobFile = join(this.workFolder, "job.json");
  }

  /** Reads the stage plans that the previous run saved. */
  previousPlans(): StagePlan[] {
    return existsSync(this.jobFile) ? JSON.parse(readFileSync(this.jobFile, "utf8")).stages : [];
  }

  /** Runs a function of `recapkit/_train/<recipe.task>/steps.py` in one process. */
  runFunction(name: string, options: Record<string, unknown> = {}, onEvent?: Listener): Promise<void> {
    const file = join(this.workFolder, `${name}-job.json`);
    writeAtomically(file, this.serialiseJob(options));
    // A cluster may set WORLD_SIZE for every program, which would make this process wait for others.
    return this.run(["-m", TRAINER_MODULE, file, name], { WORLD_SIZE: undefined }, onEvent);
  }

  /** Writes `job.json`. Only rank 0 calls this, and the other machines read the file from the shared folder. */
  savePlan(stages: readonly StagePlan[]): void {
    this.stages = stages;
    writeAtomically(this.jobFile, this.serialiseJob());
  }

  async runStage(name: string, processes: number, onEvent: Listener): Promise<void> {
    const isRl = this.recipe.stages.some((stage) => stage.name === name && stage.rollouts !== undefined);
    const rewards = isRl ? await this.recipe.serveRewards() : undefined;
    const threadsEach = String(Math.max(1, Math.floor(availableParallelism() / processes)));
    const env = {
      RECAPKIT_URL: rewards?.url,
      RECAPKIT_TOKEN: rewards?.token,
      // PyTorch's launcher would leave each process one thread.
      ...(processes > 1 && { OMP_NUM_THREADS: process.env.OMP_NUM_THREADS ?? threadsEach }),
    };
    try {
      await this.run([...launcherArgs(this.settings, processes), this.jobFile, name], env, onEvent);
    } finally {
      await rewards?.close();
    }
  }

  private run(args: string[], env: Record<string, string | undefined>, onEvent?: Listener): Promise<void> {
    const { signal, onNotice, dryRun, machineRank } = this.settings;
    // Only rank 0 holds the folder's lock, so the other machines write no log there.
    const log = dryRun || machineRank > 0 ? undefined : join(this.workFolder, LOGS_FOLDER, "trainer.log");
    if (log) mkdirSync(dirname(log), { recursive: true });
    return runPython({ python: this.paths.python, args, env, log, signal, onNotice, onEvent });
  }

  /** Serialises the job in the format that `job.py` reads. */
  private serialiseJob(options: Record<string, unknown> = {}): string {
    const { recipe, settings, workFolder } = this;
    const { base, out } = this.paths;
    const targets = recipe.stages.map(({ name }) => resolve(out, modelFolderOf(name, recipe.stages)));
    return JSON.stringify({
      task: recipe.task,
      base,
      out: resolve(out),
      work: workFolder,
      stage_names: recipe.stages.map(({ name }) => name),
      stages: this.stages.map(({ rows, tokens, batch_from, paper_batch, memory_estimate, fits, ...stage }, at) => ({
        ...stage,
        base: targets[at - 1] ?? base,
        target: targets[at],
      })),
      seed: settings.seed,
      lora_rank: settings.lora ?? null,
      precision: settings.precision ?? null,
      save_steps: settings.saveSteps,
      log_to: settings.logTo,
      trainer_args: settings.trainerArgs,
      options: {
        max_tokens: settings.maxTokens ?? null,
        default_max_tokens: Object.fromEntries(recipe.stages.map(({ name, maxTokens }) => [name, maxTokens])),
        ...recipe.pythonOptions,
        ...options,
      },
    });
  }
}
