import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { option } from "../support/options/declare.js";
import { resumeRules } from "../support/options/resume.js";
import { chooseSetUp, fitsIn } from "./choose-set-up.js";
import { batchNotes, describeShortfall } from "./describe-plan.js";
import { launcherArgs } from "./launcher.js";
import { estimateMemory } from "./memory.js";
import { sizeFromConfig, withAdapters } from "./model-size.js";
import { trainOptions } from "./options.js";
import { planStage } from "./plan-stage.js";
import { factsOnGpus } from "./planned-hardware.js";
import { findRemedies } from "./remedies.js";

const sizeOf = (name) => sizeFromConfig(JSON.parse(readFileSync(`test/cases/models/${name}.json`, "utf8")));
const QWEN = sizeOf("qwen3-8b");
const sft = { name: "1", epochs: 5, batch: 512, learningRate: 8e-5 };
const rl = { name: "rl", epochs: 1, batch: 64, rollouts: 8, learningRate: 1e-6, rolloutBatch: 16 };
const USUAL = { microBatch: 1, machines: 1 };
const onGpus = (model, gpus, gigabytes, tokens) =>
  factsOnGpus({ model, max_tokens: tokens }, { name: "", gpus, bytes: gigabytes * 1e9, host_bytes: 512e9 }, {});
const plan = (stage, rows, settings = {}, { processes = 1, ...context } = {}) =>
  planStage(
    stage,
    Array(rows).fill(10),
    { ...USUAL, ...settings },
    { facts: onGpus(QWEN, 8, 800, 10), processes, ...context },
  );

describe("the batch", () => {
  test("is the paper's for data of the paper's size, on any number of processes that can share it", () => {
    expect(plan(sft, 31_000)).toMatchObject({ batch: 512, batch_from: "paper", steps: 303, accumulation: 512 });
    expect(plan(sft, 31_000, { microBatch: 2 }, { processes: 32 })).toMatchObject({ batch: 512, accumulation: 8 });
    expect(plan(rl, 14_135)).toMatchObject({ batch: 64, steps: 221 });
  });

  test("is the nearest that the processes can share, and is refused only if it was given", () => {
    const [three, six] = [3, 6].map((processes) => plan(sft, 31_000, {}, { processes }));
    expect([three.batch, six.batch, plan(rl, 14_135, {}, { processes: 6 }).batch]).toEqual([513, 510, 63]);
    expect(batchNotes(three)).toEqual([expect.stringMatching(/513 and not the paper's 512, so that the processes/)]);
    expect(plan(sft, 31_000, {}, { processes: 3, earlierBatch: 513 }).batch_from).toBe("processes");
    expect(() => plan(sft, 31_000, { batchSize: 512 }, { processes: 3 })).toThrow("cannot be shared evenly");
    const upTo = (max) => fc.integer({ min: 1, max });
    fc.assert(
      fc.property(fc.constantFrom(sft, rl), upTo(20_000), upTo(200), upTo(7), (stage, rows, processes, microBatch) => {
        const { accumulation } = plan(stage, rows, { microBatch }, { processes });
        expect(Number.isInteger(accumulation) && accumulation > 0).toBe(true);
      }),
    );
  });

  test("is fitted to a pilot, which is told so", () => {
    const pilot = plan(sft, 1000, {}, { processes: 8 });
    expect(pilot).toMatchObject({ batch: 32, batch_from: "data", steps: 157 });
    expect(batchNotes(pilot)).toEqual([expect.stringContaining("its batch is 32 and not the paper's 512")]);
    expect(plan(rl, 1000)).toMatchObject({ batch: 8, steps: 125 });
    expect(plan(sft, 5, {}, { processes: 2 })).toMatchObject({ batch: 6, steps: 5, accumulation: 3 });
  });

  test("is kept if given or begun with, and few steps get a warning unless they were asked for", () => {
    const given = plan(sft, 1000, { batchSize: 512 });
    expect(batchNotes(given)).toEqual([expect.stringMatching(/^Warning: .* only 10 steps.*Lower --batch-size/)]);
    expect(batchNotes(plan(sft, 1000, { batchSize: 512, maxSteps: 3 }), 3)).toEqual([]);
    expect(plan(sft, 1000, {}, { earlierBatch: 512 })).toMatchObject({ batch_from: "earlier_run", steps: 10 });
  });

  test("never falls as the data grows, and gives 100 steps unless it is at its smallest", () => {
    const rowCount = fc.integer({ min: 1, max: 20_000 });
    fc.assert(
      fc.property(rowCount, rowCount, fc.constantFrom(sft, rl), (a, b, stage) => {
        const [fewer, more] = [Math.min(a, b), Math.max(a, b)].map((rows) => plan(stage, rows));
        expect(fewer.batch).toBeLessThanOrEqual(more.batch);
        expect(fewer.steps >= 100 || fewer.batch <= 8).toBe(true);
      }),
    );
  });

  test("counts rollouts in RL, whose steps stop at --max-steps", () => {
    const settings = { microBatch: 2, batchSize: 64, rollouts: 2, epochs: 3, maxSteps: 7 };
    expect(plan(rl, 200, settings, { processes: 4 })).toMatchObject({ steps: 7, accumulation: 16 });
  });
});

test("adapters get ten times the paper's rate, unless one is given or the run began with another", () => {
  const rate = (settings, earlierRate) => plan(sft, 1, settings, { earlierRate }).learning_rate;
  const rates = [rate({}), rate({ lora: 32 }), rate({ lora: 32, learningRate: 2e-4 }), rate({ lora: 32 }, 8e-5)];
  expect(rates).toEqual([8e-5, 8e-4, 2e-4, 8e-5]);
});

test("a config gives the published number of parameters, and an unknown family gives none", () => {
  expect(QWEN.parameters / 8.191e9).toBeCloseTo(1, 3);
  expect(sizeOf("qwen3-vl-8b").parameters / 8.767e9).toBeCloseTo(1, 2);
  expect([{ model_type: "qwen3_moe" }, { model_type: "qwen3" }, null].map(sizeFromConfig)).toEqual(
    Array(3).fill(undefined),
  );
});

describe("the set-up", () => {
  const NONE = { sharding: "none", gradient_checkpointing: false, offload: false };
  const cases = fc.record({
    layers: fc.integer({ min: 2, max: 80 }),
    width: fc.constantFrom(512, 1024, 2048, 4096, 8192),
    gpus: fc.constantFrom(1, 2, 4, 8),
    gigabytes: fc.constantFrom(16, 24, 40, 80, 141),
    tokens: fc.integer({ min: 16, max: 65_536 }),
    stage: fc.constantFrom(sft, { ...sft, hidesBlocks: true }, rl, { ...rl, hasReference: true, fillsMaxTokens: true }),
    settings: fc.record(
      {
        lora: fc.constant(32),
        microBatch: fc.constantFrom(1, 4),
        gradientCheckpointing: fc.boolean(),
        sharding: fc.constant("none"),
        offload: fc.constant(false),
        engine: fc.constant("transformers"),
      },
      { requiredKeys: [] },
    ),
  });
  function planCase({ layers, width, gpus, gigabytes, tokens, limit = tokens, stage, settings: given }) {
    const shape = { num_hidden_layers: layers, hidden_size: width, intermediate_size: 3 * width, vocab_size: 100_000 };
    const size = sizeFromConfig({ model_type: "llama", num_attention_heads: width / 64, ...shape });
    const facts = onGpus(given.lora ? withAdapters(size, given.lora) : size, gpus, gigabytes, limit);
    const settings = { ...USUAL, ...given, machines: Math.ceil(gpus / 8) };
    const rows = Array.from({ length: 200 }, (_, row) => Math.ceil((tokens * (row + 1)) / 200));
    const lengths = stage.fillsMaxTokens ? rows.map(() => limit) : rows.filter((length) => length <= limit);
    const problem = { stages: [{ recipe: stage, lengths }], settings, facts, processes: gpus };
    return { problem, ...planStage(stage, lengths, settings, problem) };
  }

  test("takes 16 bytes a trained parameter, which FSDP divides, and LoRA needs no second copy as the reference", () => {
    const work = { tokens: 100, microBatch: 1, processes: 1, machines: 1 };
    const state = (model, more, setUp = NONE) => {
      const { weights, gradients_and_optimizer } = estimateMemory(
        onGpus(model, 8, 80, 100),
        { ...work, ...more },
        setUp,
      );
      return (weights + gradients_and_optimizer) / QWEN.parameters;
    };
    expect([state(QWEN, {}), state(QWEN, { hasReference: true }), state(QWEN, { processes: 8 })]).toEqual([16, 20, 20]);
    expect(state(QWEN, { processes: 8 }, { ...NONE, sharding: "fsdp" })).toBe(2);
    expect(state(withAdapters(QWEN, 32), { hasAdapters: true, hasReference: true })).toBeCloseTo(2.17, 2);
  });

  test("keeps every flag that is given, and leaves the margin free where it says that it fits", () => {
    fc.assert(
      fc.property(cases, (given) => {
        const { gradientCheckpointing, sharding, offload } = given.settings;
        const chosen = planCase(given);
        expect(chosen.gradient_checkpointing).toBe(gradientCheckpointing ?? chosen.gradient_checkpointing);
        expect(chosen.sharding).toBe(sharding ?? (given.gpus === 1 ? "none" : chosen.sharding));
        expect(chosen.offload).toBe(offload ?? (chosen.gradient_checkpointing && chosen.offload));
        if (chosen.fits) expect(chosen.memory_estimate.total).toBeLessThanOrEqual(0.9 * given.gigabytes * 1e9);
        if (chosen.fits) expect(planCase({ ...given, gigabytes: 2 * given.gigabytes }).fits).toBe(true);
      }),
      { numRuns: 300 },
    );
  });

  test("is the first that fits, whatever the estimates are, or else the smallest", () => {
    const rank = (setUp) => 4 * setUp.offload + 2 * (setUp.sharding === "fsdp") + setUp.gradient_checkpointing;
    const device = { gpus: 2, bytes: 100, host_bytes: null };
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 60, max: 300 }), { minLength: 8, maxLength: 8 }), (totals) => {
        const chosen = rank(chooseSetUp({}, { device, processes: 2 }, (setUp) => ({ total: totals[rank(setUp)] })));
        const possible = [0, 1, 2, 3, 5, 7];
        const least = Math.min(...possible.map((at) => totals[at]));
        expect(chosen).toBe(possible.find((at) => totals[at] <= Math.max(90, least)));
      }),
    );
  });

  test("offloads only into a host that has room", () => {
    const device = { gpus: 1, bytes: 100, host_bytes: 100 };
    const fits = [50, 95].map((host) => fitsIn(device, { total: 50, host }, { ...NONE, offload: true }));
    expect(fits).toEqual([true, false]);
  });

  test("fits once any remedy's flags are added", () => {
    const tried = new Set();
    fc.assert(
      fc.property(cases, (given) => {
        const { problem, fits } = planCase(given);
        for (const { flags, gpus = given.gpus } of fits ? [] : findRemedies(problem)) {
          const valueFor = (flag) => (flags.includes(flag) ? flags[flags.indexOf(flag) + 1] : undefined);
          const added = {
            lora: flags.includes("--lora") ? 32 : undefined,
            gradientCheckpointing: flags.includes("--gradient-checkpointing") || undefined,
            offload: flags.includes("--offload") || undefined,
            sharding: valueFor("--sharding"),
            engine: valueFor("--engine"),
            microBatch: Number(valueFor("--micro-batch")) || undefined,
            vllmTensorParallelSize: Number(valueFor("--vllm-tensor-parallel-size")) || undefined,
          };
          const settings = { ...given.settings, ...JSON.parse(JSON.stringify(added)) };
          const stage = {
            ...given.stage,
            rolloutBatch: Number(valueFor("--rollout-batch")) || given.stage.rolloutBatch,
          };
          const limit = Number(valueFor("--max-tokens")) || given.tokens;
          expect(planCase({ ...given, settings, stage, limit, gpus }).fits, flags.join(" ")).toBe(true);
          tried.add(flags[0] ?? "more GPUs");
        }
      }),
      { numRuns: 150 },
    );
    expect([...tried]).toEqual(expect.arrayContaining(["--lora", "--max-tokens", "--sharding", "more GPUs"]));
  });

  test.each([
    [24e9, "about 24 GB", "Only 21.6 GB"],
    [21.604e9, "about 21.604 GB", "Only 21.6 GB"],
  ])("that needs %d bytes is told apart from what is usable", (total, needed, usable) => {
    const stage = { name: "1", ...NONE, memory_estimate: { total } };
    expect(describeShortfall(stage, onGpus(QWEN, 1, 24, 10))).toMatch(new RegExp(`${needed}.*${usable}.*24 GB`));
  });

  test("stays as a checkpoint was saved", () => {
    const resume = (settings, processes) => plan(sft, 64, settings, { processes, savedSharding: "fsdp" });
    expect(resume({}, 4).sharding).toBe("fsdp");
    expect(() => resume({}, 1)).toThrow("needs at least two processes");
    expect(() => resume({ sharding: "none" }, 4)).toThrow("only be resumed with --sharding fsdp");
  });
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
  const options = z.object({ ...trainOptions({ sft: rl, rl }), added: option(z.number(), { help: "" }) });
  const { settings } = resumeRules(options, { added: 1, lora: 8, microBatch: 4, python: "/bin/python" });
  expect(settings).toEqual({ added: 1, lora: 8 });
});
