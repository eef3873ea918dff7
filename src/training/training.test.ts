import { expect, test } from "vitest";
import { z } from "zod";
import { option } from "../support/options/declare.js";
import { resumeRules } from "../support/options/resume.js";
import { launcherArgs } from "./launcher.js";
import { estimateMemory } from "./memory.js";
import { trainOptions } from "./options.js";
import { planStage } from "./plan-stage.js";

const model = { parameters: 1000, trained_parameters: 1000, layers: 8, width: 4, inner_width: 16, vocabulary: 10 };
const facts = { model, precision: "bf16", device: { gpus: 1 } };
const rl = { name: "rl", epochs: 1, batch: 64, rollouts: 8, learningRate: 1e-6 };

test("an RL step counts rollouts, stops at --max-steps, and resumes with its earlier batch", () => {
  const lengths = Array.from({ length: 200 }, (_, at) => 200 - at);
  const plan = (settings, earlierBatch) =>
    planStage(rl, lengths, { microBatch: 2, ...settings }, { facts, processes: 4, earlierBatch });
  expect(plan({})).toMatchObject({ steps: 4, accumulation: 64, tokens: { median: 100, p95: 190, longest: 200 } });
  expect(plan({ rollouts: 2, epochs: 3, maxSteps: 7 })).toMatchObject({ steps: 7, accumulation: 16 });
  expect(plan({}, 10)).toMatchObject({ batch: 10, steps: 20 });
});

test("full training takes 16 bytes a parameter, and LoRA needs no second copy as the reference", () => {
  const estimate = (pass, own = facts) => estimateMemory(own, { tokens: 100, isDistributed: false, ...pass });
  expect(estimate({})).toMatchObject({ weights: 4000, gradients_and_optimizer: 12_000 });
  expect(estimate({ hasReference: true }).weights).toBe(8000);
  const lora = { ...facts, model: { ...model, trained_parameters: 10 } };
  expect(estimate({ hasReference: true, hasAdapters: true }, lora).weights).toBe(990 * 2 + 10 * 4);
  expect(estimate({ gradientCheckpointing: true }).activations).toBeLessThan(estimate({}).activations / 2);
});

test.each([
  [{}, 1, /^-m recapkit._train$/],
  [{}, 2, /^-m torch.distributed.run --standalone --local-addr=127.0.0.1 --nproc-per-node=2 -m recapkit._train$/],
  [{ machines: 2, machineRank: 1 }, 1, /--nnodes=2 --node-rank=1 --master-addr=node0 --master-port=29500 /],
  [{ machines: 2, accelerateConfig: "a.yaml" }, 4, /--num_processes=8 .*launcher=standard .*--main_process_ip=node0 /],
])("%o on %i processes gets its launcher", (settings, processes, expected) => {
  const args = launcherArgs({ machines: 1, machineRank: 0, mainAddress: "node0:29500", ...settings }, processes);
  expect(args.join(" ")).toMatch(expected);
});

test("a resume compares a new option, but not the hardware", () => {
  const options = z.object({ ...trainOptions({ sft: rl, rl }, ""), added: option(z.number(), { help: "" }) });
  const { settings } = resumeRules(options, { added: 1, lora: 8, microBatch: 4, python: "/bin/python" });
  expect(settings).toEqual({ added: 1, lora: 8 });
});
