// Trains tiny models through the CLI on one process, and on two with FSDP, and prints how far the results differ.
//   node bench/sharding.js [PATTERN]
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { workFolderOf } from "../dist/training/train-folder.js";
import { annotation } from "../test/support/annotations.js";
import { preloadedPython } from "../test/support/preloaded-python.js";
import {
  gapsBetween,
  runTraining,
  SHARDED,
  saveTextModel,
  saveVideoModel,
  startTraining,
  writeMementoRows,
} from "../test/support/sharded-runs.js";
import { driftingVideo } from "../test/support/videos.js";
import { inScratchFolder } from "./scratch.js";

const STEPS = ["--batch-size=4", "--max-steps=6", "--learning-rate=0.001"];
const MEMENTO = ["memento", "train", "rows.jsonl", ...STEPS];
const MASKED = [...MEMENTO, "--stage=2", "--gguf=none"];
const DRAMA = ["drama", "train", "drama", "--max-frames=4", ...STEPS];
const RL = ["--stage=rl", "--engine=transformers", "--batch-size=2", "--rollouts=2", "--max-steps=3"];
const MEMENTO_RL = [
  "memento",
  "train",
  "problems.jsonl",
  "--learning-rate=0.001",
  "--max-tokens=300",
  "--gguf=none",
  ...RL,
];
/** `resumeOn` kills the sharded run after a checkpoint, and resumes it on that many processes. */
const CASES = {
  "memento 1 and 2, with a GGUF": { base: "untied", args: [...MEMENTO, "--gguf=f32"] },
  "memento 2, tied": { base: "tied", args: MASKED },
  "memento 2, LoRA": { base: "untied", args: [...MASKED, "--lora=4"] },
  "memento 2, LoRA, tied": { base: "tied", args: [...MASKED, "--lora=4"] },
  "memento 2, tied, killed, resumed on 4": { base: "tied", args: [...MASKED, "--max-steps=10"], resumeOn: 4 },
  "memento 2, LoRA, killed, resumed on 2": {
    base: "untied",
    args: [...MASKED, "--lora=4", "--max-steps=10"],
    resumeOn: 2,
  },
  "drama SFT": { base: "video", args: DRAMA },
  "drama SFT, LoRA": { base: "video", args: [...DRAMA, "--lora=4"] },
  "memento RL": { base: "trained/model", args: MEMENTO_RL },
  "memento RL, LoRA": { base: "trained/model", args: [...MEMENTO_RL, "--lora=4"] },
  "drama RL": { base: "video", args: [...DRAMA, ...RL, "--max-reply-tokens=16"] },
};

async function writeInputs(at) {
  writeMementoRows(at("rows.jsonl"));
  await saveTextModel(at("untied"), { tie_word_embeddings: false });
  await saveTextModel(at("tied"), { tie_word_embeddings: true });
  await saveVideoModel(at("video"));
  const problems = Array.from({ length: 6 }, (_, row) => ({
    problem: `${row} + ${10 ** row}?`,
    answer: row + 10 ** row,
  }));
  writeFileSync(at("problems.jsonl"), problems.map((row) => `${JSON.stringify(row)}\n`).join(""));
  await runTraining(at(""), [...MASKED, "--max-steps=1", "--base=untied", "--out=trained"]);
  mkdirSync(at("drama/clips"), { recursive: true });
  for (const clip of [0, 1]) driftingVideo(at(`drama/clips/video_0000${clip}.mp4`), { seconds: 1 + clip });
  const rows = Array.from({ length: 12 }, (_, row) =>
    annotation(row % 2, { qid: `q${row}`, question: "Why? ".repeat(1 + row) }),
  );
  writeFileSync(at("drama/rows.jsonl"), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
}

/** A random model earns no real reward, and so has no gradient. This Python's trainers get one that varies with the reply. */
async function pythonWithScriptedRewards(file) {
  const server = createServer(async (request, response) => {
    const { rollouts = [] } = request.method === "POST" ? await json(request) : {};
    const results = rollouts.map(({ response: text }) => {
      const reward = createHash("sha256").update(text).digest()[0] / 255;
      return {
        reward,
        outcome: reward,
        caption: 1 - reward,
        accuracy: reward,
        format: 0,
        well_formed: false,
        failures: [],
      };
    });
    response.end(JSON.stringify({ results }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  writeFileSync(file, `#!/bin/sh\nRECAPKIT_URL=${url} exec "${await preloadedPython()}" "$@"\n`, { mode: 0o755 });
  return { RECAPKIT_PYTHON: file, RECAPKIT_URL: url };
}

async function killAfterCheckpoint(folder, args, out) {
  const { child } = await startTraining(folder, [...args, ...SHARDED, "--save-steps=2"]);
  while (child.exitCode === null && !existsSync(join(workFolderOf(out), "stages/2/checkpoint-2/whole")))
    await setTimeout(5);
  child.kill("SIGKILL");
  await child;
  // The trainers notice that the command has gone, and exit.
  await setTimeout(3000);
}

/** The files differ only in their numbers, which are 32-bit and aligned. */
function ggufGap(one, other) {
  const [a, b] = [one, other].map(
    (out) => new Float32Array(new Uint8Array(readFileSync(join(out, "model.gguf"))).buffer),
  );
  if (a.length !== b.length) return Number.POSITIVE_INFINITY;
  return a.reduce((gap, value, at) => (Object.is(value, b[at]) ? gap : Math.max(gap, Math.abs(value - b[at]))), 0);
}

await inScratchFolder(async (folder) => {
  const at = (name) => join(folder, name);
  await writeInputs(at);
  const env = await pythonWithScriptedRewards(at("python"));
  for (const [index, [name, { base, args, resumeOn }]] of Object.entries(CASES).entries()) {
    if (!new RegExp(process.argv[2] ?? "").test(name)) continue;
    // A GGUF records the name of its folder.
    const [one, two] = [at(`one/out-${index}`), at(`two/out-${index}`)];
    const command = (out) => [...args, `--base=${base}`, `--out=${out}`];
    await runTraining(folder, command(one), env);
    if (resumeOn) await killAfterCheckpoint(folder, command(two), two);
    const processes = resumeOn ? [`--processes=${resumeOn}`] : SHARDED;
    const { stderr } = await runTraining(folder, [...command(two), ...processes], env);
    const resumed = resumeOn && { resumed_from: Number(/goes on from step (\d+)/.exec(stderr)?.[1]) };
    const gguf = existsSync(join(one, "model.gguf")) && { gguf: ggufGap(one, two) };
    console.log(name, JSON.stringify({ ...gapsBetween(at(base), one, two), ...resumed, ...gguf }));
  }
});
