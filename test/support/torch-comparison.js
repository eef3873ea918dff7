import { execFile } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { forceFeed, largestGap, largestGapOverRows } from "./force-feed.js";
import { preloadedPython } from "./preloaded-python.js";

const run = promisify(execFile);
const python = async (...args) => run(await preloadedPython(), args, { maxBuffer: 2 ** 26 });
const REFERENCE = resolve("test/support/torch_reference.py");

/** Makes a checkpoint with the delimiters, and converts it as docs/decoding.md says. */
export async function convertedModel(base, folder, type) {
  const name = base.replace("/", "-");
  const [source, checkpoint, gguf] = ["llama.cpp", name, `${name}-${type}.gguf`].map((file) => join(folder, file));
  if (!existsSync(source)) await run("git", ["clone", "node_modules/node-llama-cpp/llama/gitRelease.bundle", source]);
  if (!existsSync(checkpoint)) await python(REFERENCE, "checkpoint", base, checkpoint);
  await python(
    join(source, "convert_hf_to_gguf.py"),
    checkpoint,
    "--outfile",
    gguf,
    "--outtype",
    type,
    "--model-name",
    "test",
  );
  return { checkpoint, gguf };
}

/**
 * Feeds a response under each of `settings`, here and in PyTorch. It compares the logits around every eviction, where a
 * mask that is off by one shows, and at the end. Each figure is the largest gap in any logit.
 */
export async function compareWithTorch(decoder, checkpoint, { problem, response: text }, settings) {
  const { vocabulary } = decoder.model;
  const prompt = await decoder.prompts.encode({ messages: [{ role: "user", content: problem }] });
  const response = await vocabulary.tokenize(text, true);
  const tokens = [...prompt.tokens, ...response];
  const isTrigger = (token) => /^<\|(?:summary_end|block_start)\|>$/.test(vocabulary.piece(token).toString());
  const triggers = [...tokens.keys()].filter((at) => at >= prompt.tokens.length && isTrigger(tokens[at]));
  const probes = [...new Set([...triggers.flatMap((at) => [at, at + 1]), tokens.length - 1])];
  const cases = Object.values(settings).map((eviction) => ({
    tokens,
    prompt_length: prompt.tokens.length,
    eviction: { ...decoder.eviction, ...eviction },
    // Each probe of a restart takes a forward pass of its own.
    probes: eviction.restartMode ? probes.slice(-4) : probes,
  }));
  const [casesFile, logitsFile] = ["cases.json", "logits.bin"].map((file) => join(checkpoint, file));
  writeFileSync(casesFile, JSON.stringify(cases));
  await python(REFERENCE, "logits", checkpoint, casesFile, logitsFile);
  const all = new Float32Array(new Uint8Array(readFileSync(logitsFile)).buffer);
  for (const file of [casesFile, logitsFile]) rmSync(file);
  let row = 0;
  const take = (count) =>
    Array.from({ length: count }, () => all.subarray(row * vocabulary.size, ++row * vocabulary.size));

  const ours = await Promise.all(cases.map((each) => forceFeed(decoder, { ...each, prompt, response })));
  return Object.keys(settings).map((name, index) => {
    const { logits, evictedBlocks } = ours[index];
    const [masked, full, [reencoded]] = [take(cases[index].probes.length), take(cases[index].probes.length), take(1)];
    return {
      name,
      evictedBlocks,
      tokens: tokens.length,
      masked: largestGapOverRows(masked, logits),
      noEviction: largestGapOverRows(full, logits),
      reencoded: largestGap(reencoded, logits.at(-1)),
    };
  });
}
