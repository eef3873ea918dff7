import { existsSync } from "node:fs";
import { RecapkitError } from "../support/errors.js";
import type { TrainSettings } from "./options.js";
import { hasOwnSharding } from "./plan-stage.js";

export const TRAINER_MODULE = "recapkit._train";
/** How long the other machines wait for rank 0, which joins only after it has prepared the rows. */
const JOIN_TIMEOUT_SECONDS = 86_400;

/** Refuses hardware options that are incomplete or contradict each other. */
export function checkLaunch(settings: TrainSettings): void {
  const { processes, machines, machineRank, mainAddress, accelerateConfig, dryRun } = settings;
  const problem =
    (settings.gpuMemory && !dryRun && "--gpu-memory is only for --dry-run. A real run uses this machine's GPUs.") ||
    (settings.sharding &&
      hasOwnSharding(settings) &&
      "--sharding cannot be combined with your own FSDP or DeepSpeed config.") ||
    (settings.offload && settings.gradientCheckpointing === false && "--offload needs gradient checkpointing.") ||
    (machineRank >= machines &&
      `--machine-rank counts from 0, so it must be under --machines, which is ${machines}.`) ||
    (machines > 1 &&
      !mainAddress &&
      !dryRun &&
      "--machines needs --main-address, the HOST:PORT of the machine of rank 0.") ||
    (machines > 1 && !processes && "--machines needs --processes, the number on each machine.") ||
    (accelerateConfig && !existsSync(accelerateConfig) && `--accelerate-config ${accelerateConfig}: no such file.`);
  if (problem) throw new RecapkitError("bad_option", problem);
}

/**
 * Builds the Python arguments that launch the trainer module: directly, with torchrun, or with `accelerate launch`. The
 * last is used only with a config file, because it starts a single process on a CPU and reads the user's default config
 * unasked.
 */
export function launcherArgs(settings: TrainSettings, processes: number): string[] {
  const { machines, machineRank, mainAddress, accelerateConfig } = settings;
  const [host, port] = mainAddress?.split(":") ?? [];
  if (accelerateConfig)
    return [
      "-m",
      "accelerate.commands.launch",
      `--config_file=${accelerateConfig}`,
      `--num_processes=${processes * machines}`,
      `--num_machines=${machines}`,
      // The default launcher starts workers over ssh, and writes the environment, including keys, to a file.
      "--deepspeed_multinode_launcher=standard",
      `--machine_rank=${machineRank}`,
      ...(machines > 1
        ? [`--main_process_ip=${host}`, `--main_process_port=${port}`, `--rdzv_conf=timeout=${JOIN_TIMEOUT_SECONDS}`]
        : []),
      "-m",
      TRAINER_MODULE,
    ];
  if (processes * machines === 1) return ["-m", TRAINER_MODULE];
  const rendezvous =
    machines === 1
      ? ["--standalone", "--local-addr=127.0.0.1"]
      : [
          `--nnodes=${machines}`,
          `--node-rank=${machineRank}`,
          `--master-addr=${host}`,
          `--master-port=${port}`,
          `--rdzv-conf=timeout=${JOIN_TIMEOUT_SECONDS}`,
        ];
  return ["-m", "torch.distributed.run", ...rendezvous, `--nproc-per-node=${processes}`, "-m", TRAINER_MODULE];
}
