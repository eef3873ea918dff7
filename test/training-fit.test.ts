import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { PAPER as SAGA } from "../dist/drama/train/options.js";
import { readStatus } from "../dist/jobs/state/status.js";
import { sizeFromConfig } from "../dist/training/model-size.js";
import { planStage } from "../dist/training/plan-stage.js";
import { factsOnGpus } from "../dist/training/planned-hardware.js";
import { VLLM_ASLEEP_BYTES } from "../dist/training/sampler.js";
import { gapsBetween, runTraining, SHARDED, saveTextModel, writeMementoRows } from "./support/sharded-runs.js";
import { cli, start, workspace } from "./support/workspace.js";

const configOf = (name) => readFileSync(`test/cases/models/${name}.json`, "utf8");
const SCRIPTED = `--python=${resolve("test/support/scripted-gpu-trainer.js")}`;

/** A folder with rows and the config of Qwen3-8B, but no weights. */
function project(rows = 100) {
  const space = workspace();
  space.write("qwen/config.json", configOf("qwen3-8b"));
  writeMementoRows(space.path("rows.jsonl"), rows);
  const train = (args, env, input = "rows.jsonl") =>
    cli(["memento", "train", input, "--base=qwen", "--gguf=none", ...args], { cwd: space.root, env });
  return { ...space, train };
}

describe.skipIf(process.platform === "win32")("Qwen3-8B at 32K tokens", () => {
  const fitted = { sharding: "fsdp", gradient_checkpointing: true, offload: false, fits: true };

  test("fits 8 GPUs of 80 GB with no flag, in SFT and in RL, and can be planned without them", async () => {
    const { train, write } = project();
    const sft = await train([SCRIPTED, "--dry-run", "--json"], { GPUS: "8" });
    expect(JSON.parse(sft.stdout)).toMatchObject({ processes: 8, remedies: [], stages: [fitted, fitted] });

    write("problems.jsonl", Array(7000).fill({ problem: "1 + 1?", answer: 2 }));
    const planned = [SCRIPTED, "--stage=rl", "--dry-run", "--json", "--processes=8", "--gpu-memory=80"];
    for (const [engine, flags] of Object.entries({ vllm: [], transformers: ["--engine=transformers"] })) {
      const { stdout, code } = await train([...planned, ...flags], { GPUS: "0" }, "problems.jsonl");
      const stage = { ...fitted, batch: 64, tokens: { longest: 32_768 }, sampler: { engine } };
      expect([code, JSON.parse(stdout).stages]).toMatchObject([0, [stage]]);
    }
  });

  test("leaves a tenth of a small GPU free while vLLM samples", async () => {
    const { train, write } = project();
    write("problems.jsonl", Array(100).fill({ problem: "1 + 1?", answer: 2 }));
    const machine = ["--processes=8", "--gpu-memory=24", "--vllm-tensor-parallel-size=8"];
    const flags = [SCRIPTED, "--stage=rl", "--lora", "--max-tokens=2000", "--dry-run", "--json", ...machine];
    const [stage] = JSON.parse((await train(flags, { GPUS: "0" }, "problems.jsonl")).stdout).stages;
    const { weights, libraries } = stage.memory_estimate;
    const held = weights + libraries - VLLM_ASLEEP_BYTES;
    expect(stage.sampler.gpu_memory_utilization + held / 24e9).toBeLessThanOrEqual(0.9);
  });

  test("is told of flags that fit only together, the sampler's among them", async () => {
    const { train, write } = project();
    write("problems.jsonl", Array(100).fill({ problem: "1 + 1?", answer: 2 }));
    const flags = [SCRIPTED, "--stage=rl", "--lora", "--dry-run", "--processes=8", "--gpu-memory=24"];
    const plan = async (...more) => (await train([...flags, ...more], { GPUS: "0" }, "problems.jsonl")).stdout;
    const refusal = await plan();
    const [, remedy] = refusal.match(/^ {2}(--vllm-tensor-parallel-size 2 --max-tokens \d+)$/m);
    expect(refusal).not.toContain("of each device's memory");
    expect(await plan(...remedy.split(" "))).toContain("That fits");
  });

  test("shows parts that add up to the total", async () => {
    const { stdout } = await project().train([SCRIPTED, "--dry-run", "--stage=1"], { GPUS: "1" });
    const rows = stdout.slice(stdout.indexOf("Memory of a process"), stdout.indexOf("Host memory"));
    const [total, ...parts] = rows.match(/[\d.]+(?= GB)/g).map(Number);
    expect(Math.abs(total - parts.reduce((a, b) => a + b))).toBeLessThan(1);
  });

  test("is shown as interrupted after a second SIGTERM", async () => {
    const { root, path } = project();
    const args = ["memento", "train", "rows.jsonl", "--base=qwen", "--gguf=none", "--out=out", SCRIPTED];
    const { child, done } = start(args, { cwd: root, env: { GPUS: "8", HANGS: "1" } });
    child.stderr.on("data", (text) => /In a step|Stopping once/.test(text) && child.kill("SIGTERM"));
    expect((await done).stderr).toContain("Stopping once");
    expect((await readStatus(path("out"))).status).toBe("interrupted");
  });

  test("is refused on one GPU before any stage begins, and each flag that is named then fits", async () => {
    const { train } = project();
    const refused = await train([SCRIPTED, "--out=out"], { GPUS: "1" });
    expect(refused.code).toBe(2);
    expect(refused.stderr).toMatch(
      /needs about [\d.]+ GB on each GPU[\s\S]*\n {2}--lora\n {2}\d such GPUs\n.*--no-memory-check/,
    );
    expect(refused.stderr).not.toContain("Began");
    const dry = await train([SCRIPTED, "--dry-run", "--json"], { GPUS: "1" });
    expect(dry.code).toBe(1);
    for (const { flags, gpus = 1 } of JSON.parse(dry.stdout).remedies)
      expect((await train([SCRIPTED, "--dry-run", ...flags], { GPUS: `${gpus}` })).stdout).toContain("That fits");
  });

  test.each([
    ["with --no-memory-check", ["--no-memory-check"], "1"],
    ["on a CPU", [], "0"],
  ])("is only warned of %s", async (_, flags, GPUS) => {
    const { stderr } = await project().train([SCRIPTED, "--out=out", ...flags], { GPUS });
    expect(stderr).toMatch(/Warning: memory may run out[\s\S]*Began with sharding none/);
  });

  test("resumes with the sharding of its checkpoint, although a simpler one would now do", async () => {
    const { train } = project();
    const run = (...flags) => train([SCRIPTED, "--out=out", "--lora", ...flags], { GPUS: "2", SAVES: "1" });
    expect((await run("--sharding=fsdp")).stderr).toContain("Began with sharding fsdp");
    expect((await run()).stderr).toContain("Began with sharding fsdp");
    expect((await run("--sharding=none")).stderr).toContain("can only be resumed with --sharding fsdp");
  });

  test("is refused from nvidia-smi and the hub's config.json, before Python is installed", async () => {
    const { train, write, path } = project(2);
    const asked = [];
    const hub = createServer((request, response) => asked.push(request.url) && response.end(configOf("qwen3-8b")));
    await new Promise((listening) => hub.listen(0, "127.0.0.1", listening));
    onTestFinished(() => hub.close());
    const gpus = [0, 1, 2, 3].map((index) => `${index}, GPU-000${index}, 81559, NVIDIA H100 80GB HBM3`);
    chmodSync(write("bin/nvidia-smi", `#!/bin/sh\necho "${gpus.join("\n")}"\n`), 0o755);
    chmodSync(write("bin/uv", `#!/bin/sh\ntouch "${path("installed")}"\n[ "$1" = --version ]\n`), 0o755);
    const run = (CUDA_VISIBLE_DEVICES) =>
      train(["--base=Qwen/Qwen3-8B", "--out=out"], {
        ...{ PATH: path("bin") + delimiter + process.env.PATH, RECAPKIT_PYTHON: "", RECAPKIT_CACHE: path("cache") },
        ...{ HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}`, HF_HUB_OFFLINE: "", CUDA_VISIBLE_DEVICES },
      });
    expect((await run("2")).stderr).toMatch(/needs at least [\d.]+ GB on each GPU[\s\S]* {2}--lora\n/);
    expect(asked).toEqual(["/Qwen/Qwen3-8B/resolve/main/config.json"]);
    expect(readdirSync(path(""))).not.toEqual(expect.arrayContaining(["installed"]));
    expect(existsSync(path("out"))).toBe(false);
    expect((await run("0,1,2,3")).stderr).toContain("Python could not be set up");
  });
});

test.each(["sft", "rl"])("Qwen3-VL-8B fits 8 GPUs of 80 GB in %s, with rows as long as are allowed", (name) => {
  const [stage, settings] = [
    { name, ...SAGA[name] },
    { microBatch: 1, machines: 1 },
  ];
  const model = sizeFromConfig(JSON.parse(configOf("qwen3-vl-8b")));
  const device = { name: "", gpus: 8, bytes: 80e9, host_bytes: 256e9 };
  const facts = factsOnGpus({ model, max_tokens: SAGA.rl.maxTokens }, device, settings);
  const plan = planStage(stage, Array(14_135).fill(stage.maxTokens), settings, { facts, processes: 8 });
  expect(plan).toMatchObject({ batch: 64, sharding: "fsdp", offload: false, fits: true });
  expect(plan.memory_estimate.host).toBeLessThan(128e9);
});

test.each([
  [["--gpu-memory=80", "--out=out"], "only for --dry-run"],
  [["--offload", "--no-gradient-checkpointing", "--dry-run"], "--offload needs gradient checkpointing"],
  [["--sharding=fsdp", "--accelerate-config=rows.jsonl", "--dry-run"], "cannot be combined"],
])("%j is refused", async (flags, message) => {
  expect((await project(2).train(flags)).stderr).toContain(message);
});

test("two processes with FSDP train as one does", { tags: "train", timeout: 800_000 }, async () => {
  const { root, path } = project(8);
  await saveTextModel(path("base"), { tie_word_embeddings: true });
  const args = [
    "memento",
    "train",
    "rows.jsonl",
    "--base=base",
    "--stage=2",
    "--gguf=none",
    "--batch-size=4",
    "--max-steps=3",
  ];
  await runTraining(root, [...args, "--out=one"]);
  const { report } = await runTraining(root, [...args, "--out=two", ...SHARDED]);
  expect(report.stages[0]).toMatchObject({ sharding: "fsdp", accumulation: 2 });
  const { steps, same_layout, ...gaps } = gapsBetween(path("base"), path("one"), path("two"));
  expect([steps, same_layout]).toEqual([[3, 3], true]);
  expect(Math.max(...Object.values(gaps))).toBeLessThan(1e-3);
  // Python counts the model itself, norms included.
  const counted = sizeFromConfig(JSON.parse(readFileSync(path("one/model/config.json"), "utf8")));
  expect(report.model).toMatchObject({ query_width: counted.query_width, kv_width: counted.kv_width });
  expect(report.model.layer_parameters / counted.layer_parameters).toBeCloseTo(1, 1);
});
