import { existsSync } from "node:fs";
import { RecapkitError } from "../support/errors.js";
import type { TrainSettings } from "./options.js";

type Settings = Pick<TrainSettings, "processes" | "machines" | "machineRank" | "mainAddress" | "accelerateConfig">;

export const TRAINER_MODULE = "recapkit._train";
/** The first machine joins only once it has prepared the rows. */
const JOIN_SECONDS = 86_400;

export function checkLaunch({ processes, machines, machineRank, mainAddress, accelerateConfig }: Settings): void {
  const problem =
    (machineRank >= machines &&
      `--machine-rank counts from 0, so it must be under --machines, which is ${machines}.`) ||
    (machines > 1 && !mainAddress && "--machines needs --main-address, the HOST:PORT of the machine of rank 0.") ||
    (machines > 1 && !processes && "--machines needs --processes, the number on each machine.") ||
    (accelerateConfig && !existsSync(accelerateConfig) && `--accelerate-config ${accelerateConfig}: no such file.`);
  if (problem) throw new RecapkitError("bad_option", problem);
}

/**
 * Python's arguments, up to those of the trainer. Accelerate runs inside it either way. Its own launcher is only for a
 * config file, since that starts one process on a CPU and reads a user's default config unasked.
 */
export function launcherArgs(
  { machines, machineRank, mainAddress, accelerateConfig }: Settings,
  processes: number,
): string[] {
  const [host, port] = mainAddress?.split(":") ?? [];
  if (accelerateConfig)
    return [
      ...[
        "-m",
        "accelerate.commands.launch",
        `--config_file=${accelerateConfig}`,
        `--num_processes=${processes * machines}`,
      ],
      ...[
        `--num_machines=${machines}`,
        // The default starts workers over ssh, and writes the environment, keys and all, to a file.
        "--deepspeed_multinode_launcher=standard",
        `--machine_rank=${machineRank}`,
      ],
      ...(machines > 1
        ? [`--main_process_ip=${host}`, `--main_process_port=${port}`, `--rdzv_conf=timeout=${JOIN_SECONDS}`]
        : []),
      ...["-m", TRAINER_MODULE],
    ];
  if (processes * machines === 1) return ["-m", TRAINER_MODULE];
  const meeting =
    machines === 1
      ? ["--standalone", "--local-addr=127.0.0.1"]
      : [
          `--nnodes=${machines}`,
          `--node-rank=${machineRank}`,
          `--master-addr=${host}`,
          `--master-port=${port}`,
          `--rdzv-conf=timeout=${JOIN_SECONDS}`,
        ];
  return ["-m", "torch.distributed.run", ...meeting, `--nproc-per-node=${processes}`, "-m", TRAINER_MODULE];
}
