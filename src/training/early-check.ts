import { readFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { isAbsolute, join } from "node:path";
import { execa } from "execa";
import { HubClient } from "../datasets/hub/hub-client.js";
import { RecapkitError } from "../support/errors.js";
import { WANTED_STEPS } from "./choose-batch.js";
import { describeRemedies, describeShortfall } from "./describe-plan.js";
import { sizeFromConfig, withAdapters } from "./model-size.js";
import type { TrainSettings } from "./options.js";
import { hasOwnSharding, planStage } from "./plan-stage.js";
import { countProcesses, factsOnGpus } from "./planned-hardware.js";
import type { Recipe } from "./recipe.js";
import { findRemedies } from "./remedies.js";
import type { TrainingFacts } from "./report.js";

const TIMEOUT_MS = 20_000;

/**
 * Refuses a model that cannot fit this machine's GPUs however short the rows are, from nvidia-smi and config.json alone.
 * That is before Python is installed or a row is read. If either is unknown it passes, and the plan decides later.
 */
export async function refuseIfFarTooLarge({ stages }: Recipe, settings: TrainSettings, base: string): Promise<void> {
  // A Python of the user's own may have a PyTorch that trains on the CPU.
  const mayUseCpu = settings.python || process.env.RECAPKIT_PYTHON || process.env.UV_TORCH_BACKEND === "cpu";
  if (mayUseCpu || !settings.memoryCheck || hasOwnSharding(settings)) return;
  const device = await findGpus();
  const size = device && sizeFromConfig(await readConfig(base, settings.signal));
  if (!device || !size) return;

  const model = settings.lora ? withAdapters(size, settings.lora) : size;
  const shortest = factsOnGpus({ model, max_tokens: 1 }, device, settings);
  const processes = countProcesses(shortest, settings);
  // The rows are not counted yet, so the batch is one that any number of processes can share.
  const anyBatch = { ...settings, batchSize: settings.microBatch * processes };
  const tooLarge = stages
    .map((stage) => planStage(stage, [1], anyBatch, { facts: shortest, processes }))
    .find(({ fits }) => !fits);
  if (!tooLarge) return;

  // The remedies must hold for the paper's batch, and for rows of any length that is allowed.
  const longest = stages.map((recipe) => ({
    recipe: { ...recipe, fillsMaxTokens: true },
    lengths: Array(recipe.batch * WANTED_STEPS).fill(settings.maxTokens ?? recipe.maxTokens),
  }));
  const facts = { ...shortest, max_tokens: Math.max(...longest.map(({ lengths }) => lengths[0])) };
  const remedies = findRemedies({ stages: longest, settings, facts, processes });
  const lines = [describeShortfall(tooLarge, facts, "at least"), describeRemedies(remedies)];
  throw new RecapkitError("does_not_fit", lines.join("\n"));
}

/** The GPUs that PyTorch will see, with the memory of the smallest. */
async function findGpus(): Promise<TrainingFacts["device"] | undefined> {
  const query = ["--query-gpu=index,uuid,memory.total,name", "--format=csv,noheader,nounits"];
  const { failed, stdout } = await execa("nvidia-smi", query, { reject: false, timeout: TIMEOUT_MS });
  if (failed) return undefined;
  const visible = process.env.CUDA_VISIBLE_DEVICES?.split(",").map((name) => name.trim());
  const gpus = [...stdout.matchAll(/^(\d+), (\S+), (\d+), (.+)$/gm)]
    .filter(([, index, uuid]) => visible?.some((id) => id === index || (id.length > 4 && uuid.startsWith(id))) ?? true)
    .map(([, , , mebibytes, name]) => ({ name, bytes: Number(mebibytes) * 2 ** 20 }))
    .sort((a, b) => a.bytes - b.bytes);
  return gpus[0] && { ...gpus[0], gpus: gpus.length, host_bytes: totalmem() };
}

async function readConfig(base: string, signal?: AbortSignal): Promise<unknown> {
  try {
    if (isAbsolute(base)) return JSON.parse(await readFile(join(base, "config.json"), "utf8"));
    if (/^(?:1|on|true|yes)$/i.test(process.env.HF_HUB_OFFLINE ?? "")) return undefined;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const hub = new HubClient(base, { signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
    return await (await hub.get(`${hub.endpoint}/${base}/resolve/main/config.json`)).json();
  } catch {
    // Transformers reads the same file later, perhaps from its cache, and says what is wrong.
    signal?.throwIfAborted();
    return undefined;
  }
}
