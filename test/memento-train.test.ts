import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { readStatus, trainMementos } from "../dist/index.js";
import { largestGap, openDecoder } from "./support/force-feed.js";
import { preloadedPython } from "./support/preloaded-python.js";
import { PYTHON } from "./support/programs.js";
import { readJsonl } from "./support/shared-data.js";
import { compareWithTorch } from "./support/torch-comparison.js";
import { decideOnTrace } from "./support/viewed-folders.js";
import { cli, start, workspace } from "./support/workspace.js";

const ROW = { problem: "Add.", blocks: ["One and one."], summaries: ["Two."], answer: "2" };

function weightsIn(out) {
  const file = readFileSync(join(out, "model/model.safetensors"));
  return new Float32Array(new Uint8Array(file.subarray(8 + Number(file.readBigUInt64LE()))).buffer);
}

test.each([
  [{ base: "model.gguf" }, "cannot be trained"],
  [{ base: "./nowhere" }, "neither a folder nor a name"],
  [{ base: "test" }, "has no config.json"],
  [{ out: undefined }, "unless this is a --dry-run"],
  [{ stage: "3" }, "--stage: must be"],
  [{ rollouts: 4 }, "--rollouts is only for --stage rl"],
  [{ trainerArgs: { hub_token: "secret" } }, "use HF_TOKEN in place of hub_token"],
  [{ acceptedOnly: true }, "no row has been accepted"],
  [{ machines: 2 }, "needs --main-address"],
  [{ python: "./no-python" }, "cannot be run"],
  [{ stage: "rl", goldField: "gold" }, "1 no_gold, first at"],
])("%j is refused", async (options, message) => {
  const space = workspace();
  const usual = {
    input: space.write("in.jsonl", [ROW]),
    base: "some/model",
    out: space.path("out"),
    python: "./no-python",
  };
  await expect(trainMementos({ ...usual, ...options })).rejects.toThrow(message);
});

test("a model that is already in the folder is never replaced", async () => {
  const space = workspace();
  const kept = space.write("out/model.gguf", "mine");
  const options = {
    input: space.write("in.jsonl", [ROW]),
    base: "some/model",
    out: space.path("out"),
    overwrite: true,
  };
  await expect(trainMementos(options)).rejects.toThrow("would be replaced");
  expect(readFileSync(kept, "utf8")).toBe("mine");
});

test("--accepted-only trains on the accepted rows alone", async () => {
  const options = { input: "test/stored/v1/mementos", base: "some/model", python: "test/stored/scripted-trainer.js" };
  expect(await trainMementos({ ...options, acceptedOnly: true, dryRun: true })).toMatchObject({
    rows: { written: 1 },
    skipped_by_reason: { not_accepted: 1, rejected_in_review: 1 },
  });
});

test("a run that ends between checkpoints says which steps it will repeat", async () => {
  const flags = ["--base=some/model", "--python=test/stored/scripted-trainer.js", `--out=${workspace().path("out")}`];
  const env = { FAILING_STAGE: "1", FAILING_STEP: "3" };
  const { code, stderr } = await cli(["memento", "train", "test/stored/v1/mementos", ...flags], { env });
  expect([code, stderr]).toEqual([2, expect.stringContaining("Stage 1 reached step 3, and will go on from step 0.")]);
});

test("problems without --stage rl are told so", async () => {
  const input = workspace().write("in.jsonl", [{ problem: "1 + 1?", answer: 2 }]);
  await expect(trainMementos({ input, base: "some/model", dryRun: true })).rejects.toThrow("add --stage rl");
});

test("the base is never replaced, by whatever name it is given", async () => {
  const space = workspace();
  space.write("out/model/config.json", "{}");
  symlinkSync(space.path("out"), space.path("latest"));
  const options = { input: space.write("in.jsonl", [ROW]), base: space.path("latest"), out: space.path("out") };
  await expect(trainMementos({ ...options, overwrite: true })).rejects.toThrow("would replace --base");
});

describe("with a trainer", { tags: "train", timeout: 800_000 }, () => {
  const folder = mkdtempSync(join(tmpdir(), "recapkit-test-"));
  const at = (name) => join(folder, name);
  const env = { RECAPKIT_PYTHON: "" };
  const train = (...args) => start(["memento", "train", ...args], { env, cwd: folder });
  let printed = "";
  beforeAll(async () => {
    env.RECAPKIT_PYTHON = await preloadedPython();
    const args = ["bench/proof/run.js", "--smoke", "--out", folder];
    printed = (await promisify(execFile)("node", args, { env: { ...process.env, ...env } })).stdout;
  }, 800_000);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  test("the proof runs from traces to scores, and each stage lowers the loss", () => {
    const result = JSON.parse(printed.trim().split("\n").at(-1));
    expect(Object.keys(result)).toEqual(["well_formed", "accuracy_evict", "accuracy_full", "peak_ratio"]);
    const losses = ["stage-1", "stage-2"].flatMap((stage) =>
      readJsonl(at(`${stage}/metrics.jsonl`)).map(({ loss }) => loss),
    );
    expect(losses.at(-1)).toBeLessThan(losses.at(-3));
    expect(losses.at(-3)).toBeLessThan(losses[0]);
  });

  test("RL gives a GGUF that remembers its eviction, with the logits of its PyTorch form", async () => {
    const flags = ["--stage=rl", "--max-steps=1", "--rollouts=2", "--max-tokens=170", "--lora=2", "--mask-delimiters"];
    const { code, stdout, stderr } = await train("test.jsonl", "--base=stage-2", "--out=rl", ...flags, "--json").done;
    expect(code, stderr).toBe(0);
    const { end } = JSON.parse(stdout).stages[0].result;
    expect(end.reward).toBe(0);
    expect(end["completions/clipped_ratio"]).toBeGreaterThan(0);

    const decoder = await openDecoder({ model: at("rl/model.gguf"), threads: 1, cacheTokens: 1024 });
    try {
      expect(decoder.eviction.maskDelimiters).toBe(true);
      const pair = (code) =>
        `<|block_start|>Round 1 turns ${code} into 23453.<|block_end|>\n<|summary_start|>1<|summary_end|>\n`;
      const row = { problem: "The code is 12345.", response: `<think>\n${pair(12345)}${pair(999)}</think>\n7` };
      const [{ masked, noEviction }] = await compareWithTorch(decoder, at("rl/model"), row, { asTrained: {} });
      expect(masked).toBeLessThan(0.01);
      expect(noEviction).toBeGreaterThan(10 * masked);
    } finally {
      await decoder.close();
    }
  });

  test("a run that is killed, goes on in two processes and keeps every step at Ctrl-C ends as an undisturbed one does", async () => {
    const same = [
      "mementos",
      "--base=stage-1",
      "--stage=2",
      "--max-steps=24",
      "--batch-size=2",
      "--gguf=none",
      "--max-tokens=700",
    ];
    await decideOnTrace(at("mementos"), 1, "reject");
    const whole = await train(...same, "--out=whole", "--micro-batch=2", "--log-to=tensorboard").done;
    expect([whole.code, existsSync(at("whole/logs/2"))], whole.stderr).toEqual([1, true]);
    expect(whole.stdout).toContain("1 rejected_in_review");
    expect(readJsonl(at("whole/failures.jsonl"))[0]).toMatchObject({
      cause: "too_long",
      message: expect.stringContaining("700"),
    });

    const first = train(...same, "--out=killed", "--save-steps=2", `--python=${PYTHON}`);
    const checkpoint = at("killed/.recapkit/.cache/huggingface/train-v1/stages/2/checkpoint-2/whole");
    await vi.waitUntil(() => existsSync(checkpoint), { timeout: 200_000, interval: 10 });
    first.child.kill("SIGKILL");
    await first.done;
    expect((await readStatus(at("killed"))).status).toBe("killed");
    // A later decision does not change the rows of a run that has begun.
    await decideOnTrace(at("mementos"), 2, "reject");
    const changed = await cli(["memento", "train", ...same, "--out=killed", "--seed=1"], { env, cwd: folder });
    expect([changed.code, changed.stderr]).toEqual([2, expect.stringContaining("--seed: was 0, now 1")]);

    expect(changed.stderr).not.toContain("--input");
    expect(changed.stderr).toContain("are not applied");
    await decideOnTrace(at("mementos"), 2, "clear");

    // As Ctrl-C in a terminal does, the signal goes to the command's whole process group.
    const command = [resolve("dist/cli/main.js"), "memento", "train", ...same, "--out=killed", "--processes=2"];
    const stepsDone = () => readJsonl(at("killed/metrics.jsonl")).map(({ step }) => step);
    const before = stepsDone().length;
    const second = execa("node", [...command, "--overwrite", `--python=${PYTHON}`], {
      env,
      cwd: folder,
      detached: true,
      reject: false,
    });
    await vi.waitUntil(() => stepsDone().length > before, { timeout: 200_000, interval: 5 });
    process.kill(-second.pid, "SIGINT");
    const stopped = await second;
    expect([stopped.exitCode, stopped.stderr]).toEqual([130, expect.stringMatching(/goes on from step [24]/)]);

    const reached = stepsDone().at(-1);
    const resumed = await train(...same, "--out=killed").done;
    expect(resumed.stderr).toContain(`goes on from step ${reached}.`);
    const [base, expected, got] = ["stage-1", "whole", "killed"].map((name) => weightsIn(at(name)));
    expect(largestGap(expected, got)).toBeLessThan(largestGap(expected, base) / 50);
    const losses = (name) => readJsonl(at(`${name}/metrics.jsonl`)).map(({ loss }) => loss);
    expect(losses("killed")).toEqual(losses("whole").map((loss) => expect.closeTo(loss, 4)));
  });
});
