import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { evaluateMementos, generateMemento, serveMementos } from "../dist/index.js";
import { mementoServer, toyModel } from "./support/memento-server.js";
import { RESPONSE, scriptedVllm, tokenize } from "./support/scripted-vllm.js";
import { cli, start, workspace } from "./support/workspace.js";

const CRASH_LOG = [
  "(Worker pid=2) WARNING 01-01 00:00:00 [a.py:1] ImportError: harmless",
  "(Worker pid=2) ERROR 01-01 00:00:00 [b.py:2] RuntimeError: CUDA error: an illegal memory access",
  "(APIServer pid=1) vllm.v1.engine.exceptions.EngineDeadError: EngineCore encountered an issue.",
].join("\n");

function scripted(script, name) {
  const space = workspace();
  vi.stubEnv("RECAPKIT_CACHE", space.path("cache"));
  vi.stubEnv("RECAPKIT_PYTHON", "");
  onTestFinished(() => vi.unstubAllEnvs());
  const { calls, ...options } = scriptedVllm(space, script, name);
  return { ...space, calls, options, flags: ["--model", options.model, "--python", options.python] };
}

async function served(script, options) {
  const vllm = scripted(script);
  const server = await mementoServer({ ...vllm.options, ...options });
  const complete = (request) => server.client.completions.create({ model: "any", prompt: "Hi", ...request });
  return { ...vllm, ...server, complete };
}

const asking = (content) => ({ messages: [{ role: "user", content }] });
const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

describe.skipIf(process.platform !== "linux")("the vLLM engine, with a scripted vLLM", () => {
  it("makes text from token ids, and reports the cache that llama.cpp reports for the same tokens", async () => {
    const { options, calls, path } = scripted();
    const report = await generateMemento({ ...options, prompt: "Hi" });
    expect(report).toMatchObject({ response: RESPONSE, answer: "\\boxed{42}", ended_by: "stop" });
    expect(report.model).toMatchObject({ engine: "vllm", max_model_len: 1000 });
    // A chat gets no BOS that its template lacks, as in Transformers.
    const prompt = tokenize("<|im_start|>user\nHi<|im_end|><|im_start|>assistant\n");
    expect(calls("body")).toMatchObject([{ prompt, temperature: 0.6, top_p: 0.95, top_k: 20, repetition_penalty: 1 }]);
    const [{ pid, folder, env }] = calls("started");
    expect([isRunning(pid), existsSync(folder), existsSync(path("cache/logs")), env.stats]).toEqual([
      false,
      false,
      false,
      "1",
    ]);

    const { Sequence } = await import("../dist/memento/decode/llama/sequence.js");
    const marks = { blockStart: 256, blockEnd: 257, summaryStart: 258, summaryEnd: 259 };
    const assistantTurns = [{ start: prompt.length, end: Infinity }];
    const task = { prompt: { tokens: Int32Array.from(prompt), assistantTurns }, eviction: { keepLastNBlocks: 0 } };
    const sequence = new Sequence(task, marks);
    sequence.advance(prompt.length);
    for (const token of report.token_ids) {
      sequence.append(token);
      sequence.advance(1);
    }
    const { peak, area, evictedTokens } = sequence.use;
    expect(report.usage.kv_cache).toMatchObject({
      peak_tokens: peak,
      area_tokens: area,
      evicted_tokens: evictedTokens,
    });
    expect(report.usage.kv_cache.evicted_blocks).toBe(2);
  });

  it("gives vLLM the right flags for its device, and the user's own", async () => {
    const flagsOf = async (script, more) => {
      const { options, calls } = scripted(script);
      await generateMemento({ ...options, prompt: "Hi", ...more });
      return calls("args")[0].join(" ");
    };
    const onCpu = await flagsOf({}, { cacheTokens: 320 });
    for (const flag of [
      "--dtype=float32",
      "--enforce-eager",
      "--num-gpu-blocks-override=11",
      "--generation-config=vllm",
    ])
      expect(onCpu).toContain(flag);
    expect(onCpu).toContain('"delimiters":[256,257,258,259]');
    const vllmArgs = { "enable-prefix-caching": false, hf_overrides: { a: 1 }, additional_config: { b: 2 } };
    const onGpu = await flagsOf({ device: "cuda" }, { tensorParallelSize: 2, vllmArgs });
    expect(onGpu).toMatch(/--dtype=auto .*--tensor-parallel-size=2 --gpu-memory-utilization=0.9 /);
    expect(onGpu).toContain('--no-enable-prefix-caching --hf-overrides={"a":1} --additional-config={"b":2,"memento":{');
    expect(onGpu).not.toMatch(/eager|blocks-override/);
    const plain = await flagsOf({ specials: ["<|im_start|>", "<|im_end|>"] }, { keepLastNBlocks: -1 });
    expect(plain).toContain('{"memento":false}');
  });

  it("sends each request's eviction settings and assistant turns", async () => {
    const memento = { format_version: 1, keep_last_n_blocks: 1, mask_delimiters: true };
    const { chat, calls } = await served({ memento });
    expect(statSync(calls("started")[0].folder).mode & 0o777).toBe(0o700);
    const messages = ["user", "assistant", "user"].map((role) => ({ role, content: "<|im_end|>" }));
    const reply = await chat({ messages, vllm_xargs: { mask_delimiters: 0, max_block_tokens: 90 }, top_p: 0 });
    const [{ prompt, vllm_xargs, temperature }] = calls("body");
    expect(prompt.filter((token) => token === tokenize("<|im_end|>")[0])).toHaveLength(3);
    expect(temperature).toBe(0);
    expect(vllm_xargs).toEqual({
      keep_last_n_blocks: 1,
      mask_delimiters: false,
      keep_last_block_for_answer: false,
      max_block_tokens: 90,
      assistant_turns: [27, 39, 66],
    });
    expect(reply.usage.kv_cache.evicted_blocks).toBe(1);
    expect(reply.choices[0].message.reasoning).toMatch(/^<\|block_start\|>Six.*<\|summary_end\|>$/);
  });

  it("says why a response ended", async () => {
    const { complete } = await served({ cacheLimit: 50 }, { maxModelLen: 100 });
    const endOf = async (request) => {
      const { choices, usage } = await complete(request);
      return [choices[0].ended_by, usage.completion_tokens];
    };
    expect(await endOf({ max_tokens: 5 })).toEqual(["max_tokens", 5]);
    expect(await endOf({ prompt: "x".repeat(79) })).toEqual(["position_limit", 20]);
    expect(await endOf({})).toEqual(["cache_limit", 50]);
    expect(await endOf({ stop_token_ids: [256] })).toEqual(["stop", 7]);
  });

  it("never reports more than the cache holds", async () => {
    const { complete } = await served({ response: "x".repeat(99), cacheLimit: 62 }, { cacheTokens: 64 });
    const { choices, usage } = await complete({});
    expect([choices[0].ended_by, usage.total_tokens, usage.kv_cache.peak_tokens]).toEqual(["cache_limit", 64, 64]);
    await expect(complete({ prompt: "x".repeat(63) })).rejects.toThrow(
      "needs 64 tokens and a response at least 1 more",
    );
  });

  it("counts the same evictions in /metrics as in the replies, on both engines", async () => {
    const earlier = RESPONSE.slice("<think>".length, RESPONSE.indexOf("</think>"));
    const anywhere = { blockMaskingConfig: { require_assistant_section: false } };
    for (const { client, metric } of [await served({}, anywhere), await mementoServer(anywhere)]) {
      const { usage } = await client.completions.create({ model: "any", prompt: earlier, n: 2, max_tokens: 1 });
      expect(usage.kv_cache.evicted_blocks).toBe(4);
      expect(await metric("evicted_blocks_total")).toBe(4);
      expect(await metric("evicted_tokens_total")).toBe(usage.kv_cache.evicted_tokens);
    }
  });

  it("gives each token's offset in characters of the text", async () => {
    const { complete } = await served({ response: "é!" });
    const [{ text, logprobs }] = (await complete({ prompt: "é😀 你", echo: true, logprobs: 0 })).choices;
    expect(text).toBe("é😀 你é!");
    // The first token is the BOS, which is not in the text. Each of the others is one byte.
    expect(logprobs.text_offset).toEqual([0, 0, 0, 1, 1, 1, 1, 2, 3, 3, 3, 4, 4, 5]);
  });

  it("leaves none of vLLM's processes behind after Ctrl-C", async () => {
    const { flags, calls } = scripted({ hasHelper: true });
    const { child, done, printed } = start(["memento", "serve", ...flags, "--port", "0"]);
    await vi.waitFor(() => expect(printed()).toContain("with vLLM"), 30_000);
    expect(isRunning(calls("helper")[0])).toBe(true);
    child.kill("SIGINT");
    expect((await done).code).toBe(0);
    expect(isRunning(calls("helper")[0])).toBe(false);
  });

  it("aborts in vLLM a request that meets a stop string or loses its client", async () => {
    const { chat, complete, calls, metric } = await served();
    const { choices } = await complete({ prompt: "Hang 1", stop: " times" });
    expect(choices[0]).toMatchObject({ text: "<think><|block_start|>Six", ended_by: "stop" });
    for await (const _ of await chat({ ...asking("Hang 2"), stream: true })) break;
    await vi.waitFor(() => expect(calls("aborted")).toHaveLength(2), 10_000);
    expect([await metric("choices_pending"), await metric("preemptions_recomputed_total")]).toEqual([0, 3]);
  });

  it("finishes more choices than it sends at once, each with its own seed", async () => {
    const { complete, calls } = await served({}, { maxNumSeqs: 4 });
    const { choices } = await complete({ n: 100, seed: 1 });
    expect(choices.map(({ text }) => text)).toEqual(Array(100).fill(RESPONSE));
    expect(new Set(calls("body").map(({ seed }) => seed)).size).toBe(100);
  });

  it("scores a prompt in vLLM's own shapes, which llama.cpp refuses", async () => {
    const { complete, calls } = await served();
    const [echoed] = (await complete({ prompt: [65, 66], echo: true, logprobs: 1, max_tokens: 1 })).choices;
    expect(echoed.text).toBe("AB<");
    expect(echoed.logprobs).toEqual({
      tokens: ["A", "B", "<"],
      token_logprobs: [null, -0.66, -2],
      top_logprobs: [null, { "!": -0.1, B: -0.66 }, { "!": -1 }],
      text_offset: [0, 1, 2],
    });
    expect(calls("body")).toHaveLength(1);
    expect((await complete({ echo: true, logprobs: 0, max_tokens: 0 })).choices[0].text).toBe("Hi");
    const [scored] = (await complete({ prompt: [65, 66], prompt_logprobs: 1 })).choices;
    expect(scored.text).toBe(RESPONSE);
    expect(scored.prompt_logprobs).toEqual([
      null,
      { 66: { logprob: -0.66, rank: 5, decoded_token: "B" }, 33: { logprob: -0.1, rank: 1, decoded_token: "!" } },
    ]);

    const llama = await mementoServer();
    const refused = llama.client.completions.create({ model: "any", prompt: "Hi", prompt_logprobs: 0 });
    await expect(refused).rejects.toThrow(/^400 prompt_logprobs.*--engine vllm/);
    const unevicted = await llama.chat({ vllm_xargs: { keep_last_n_blocks: -1 }, max_tokens: 300 });
    expect(unevicted.usage.kv_cache.evicted_blocks).toBe(0);
    expect((await llama.chat({ max_tokens: 300 })).usage.kv_cache.evicted_blocks).toBeGreaterThan(0);
  });

  it("answers a bad request with 400, and goes on", async () => {
    const { complete } = await served({}, { cacheTokens: 64 });
    for (const [request, message] of [
      [{ restart_mode: true }, "Restart mode does not work on vLLM"],
      [{ temperature: 3 }, "at most 2"],
      [{ prompt: "x".repeat(70) }, "a cache that holds 64 tokens"],
      [{ prompt: "Refuse" }, "vLLM refuses the request: No."],
      [{ prompt_logprobs: 1, stream: true }, "cannot be streamed"],
      [{ max_tokens: 0 }, "only with echo"],
      [{ vllm_xargs: { mask_delimiters: 2 } }, "vllm_xargs.mask_delimiters"],
    ])
      await expect(complete(request)).rejects.toMatchObject({ status: 400, message: expect.stringContaining(message) });
    expect((await complete({ max_tokens: 1 })).choices[0].text).toBe("<");
  });

  it("fails every request with the cause when vLLM dies, and says so in /health", async () => {
    const { complete, url, failure, calls, path } = await served({ crashLog: CRASH_LOG });
    const cause = {
      status: 503,
      message: expect.stringContaining("RuntimeError: CUDA error: an illegal memory access"),
    };
    const hanging = complete({ prompt: "Hang" }).catch((error) => error);
    await vi.waitFor(() => expect(calls("body")).toHaveLength(1), 10_000);
    await expect(complete({ prompt: "Crash" })).rejects.toMatchObject(cause);
    expect(await hanging).toMatchObject(cause);
    await expect(complete({})).rejects.toMatchObject(cause);
    const health = await fetch(`${url}/health`);
    expect([health.status, await health.json()]).toEqual([503, { status: "failed", cause: (await failure).message }]);
    const [log] = readdirSync(path("cache/logs"));
    expect((await failure).message).toContain(log);
  });

  it("exits with the cause when its vLLM is killed", async () => {
    const { flags, calls } = scripted();
    const { done, printed } = start(["memento", "serve", ...flags, "--port", "0"]);
    await vi.waitFor(() => expect(printed()).toContain("with vLLM"), 30_000);
    process.kill(calls("started")[0].pid, "SIGKILL");
    expect(await done).toMatchObject({ code: 2, stderr: expect.stringContaining("vLLM has stopped: it was killed") });
  });

  it("stops vLLM when it is interrupted during start-up", async () => {
    const { flags, calls } = scripted({ neverStarts: true });
    const { child, done } = start(["memento", "serve", ...flags, "--port", "0"]);
    await vi.waitFor(() => expect(calls("args")).toHaveLength(1), 30_000);
    child.kill("SIGTERM");
    expect((await done).code).toBe(130);
    expect(isRunning(calls("started")[0].pid)).toBe(false);
  });

  it("refuses what cannot run, with the remedy", async () => {
    const { options, write, path } = scripted();
    const other = (name, script) => ({ model: scriptedVllm({ write, path }, script, name).model });
    write("unfinished/.recapkit/.cache/huggingface/train-v1/job.json", "{}");
    const refusal = "recapkit: Eviction does not support ALiBi models. To run it with nothing evicted, add a flag.";
    for (const [changes, code, message] of [
      [{ gpuLayers: 1 }, "bad_option", "--gpu-layers is for --engine llama.cpp"],
      [{ model: toyModel() }, "bad_option", "--python is for --engine vllm"],
      [{ model: toyModel(), engine: "vllm" }, "bad_model", "is a GGUF file"],
      [{ model: "Qwen/Qwen3-8B", python: undefined }, "bad_model", "add --engine vllm"],
      [{ model: path("absent"), engine: "vllm" }, "bad_model", "was not found"],
      [{ model: path("unfinished") }, "bad_model", "To resume it, run the same recapkit memento train"],
      [{ model: path("unfinished/model.gguf") }, "bad_model", "To resume it"],
      [{ vllmArgs: { "--max-model-len": 9 } }, "bad_option", "use --max-model-len"],
      [{ vllmArgs: { host: "127.0.0.1" } }, "bad_option", "sets host itself"],
      [{ restartMode: true }, "bad_option", "Restart mode"],
      [{ python: path("no-python") }, "no_python", "cannot be run (ENOENT)"],
      [other("plain", { specials: ["<|im_end|>"] }), "not_a_memento_model", "--keep-last-n-blocks -1"],
      [other("alibi", { startLog: refusal }), "unsupported_architecture", /ALiBi models\.$/],
      [
        other("large", { startLog: "torch.OutOfMemoryError: CUDA out of memory." }),
        "no_cache",
        "--tensor-parallel-size",
      ],
    ]) {
      const error = await serveMementos({ ...options, port: 0, ...changes }).catch((thrown) => thrown);
      expect(error.message).toMatch(message);
      expect(error.code).toBe(code);
    }
    const evaluation = evaluateMementos({ input: "x.jsonl", model: path("unfinished"), out: path("out") });
    await expect(evaluation).rejects.toThrow("To resume it");
  });

  it("refuses restart mode and a mistyped folder before it starts anything", async () => {
    const { options, calls, write, path } = scripted();
    const notices = [];
    const settings = { ...options, onNotice: (notice) => notices.push(notice) };
    for (const restart of [{ restartMode: true }, { blockMaskingConfig: { restart_mode: true } }])
      await expect(generateMemento({ ...settings, prompt: "Hi", ...restart })).rejects.toThrow("Restart mode");
    const input = write("problems.jsonl", [{ problem: "6 × 7?", answer: "42" }]);
    const evaluation = evaluateMementos({ ...settings, input, out: path("out"), restartMode: true });
    await expect(evaluation).rejects.toThrow("Restart mode");
    expect([notices, calls("started")]).toEqual([[], []]);

    const flags = ["memento", "generate", "Hi", "--engine", "vllm", "--python", path("no-python"), "--model"];
    const stderrOf = async (model) => (await cli([...flags, model], { cwd: path(".") })).stderr;
    expect(await stderrOf("checkpoint/modle")).toMatch(/^error: .*no such folder in checkpoint.*hf:checkpoint\/modle/);
    expect(await stderrOf("hf:checkpoint/modle")).toContain("Starting vLLM on checkpoint/modle.");
  });

  it("runs a training that has no GGUF, with a virtual environment's folder as its Python", async () => {
    const { options, write, path } = scripted({}, "trained/model");
    chmodSync(write("venv/bin/python", readFileSync(options.python, "utf8")), 0o755);
    const generate = (python) => generateMemento({ model: path("trained"), python, prompt: "Hi" });
    expect((await generate(path("venv"))).model.engine).toBe("vllm");
    await expect(generate(path("trained"))).rejects.toThrow("trained/bin/python cannot be run");
  });

  it("reports an evaluation's settings in force, and names the flag that a rerun changes", async () => {
    const log =
      "INFO 01-01 Initializing a V1 LLM engine (v0.36.0) with config: model='m', dtype=torch.bfloat16, seed=0";
    const memento = { format_version: 1, keep_last_n_blocks: 1 };
    const { options, calls, write, path } = scripted({ device: "cuda", log, memento });
    const input = write("problems.jsonl", [{ problem: "6 × 7?", answer: "42" }]);
    const vllmArgs = { quantization: "fp8", model_loader_extra_config: { key: "a-secret" } };
    const settings = { ...options, input, out: path("out"), vllmArgs };
    // The second run makes its report from stored replies alone.
    for (const overwrite of [false, true]) {
      const report = await evaluateMementos({ ...settings, overwrite });
      expect(report.engines).toMatchObject([
        { engine: "vllm", device: "cuda", dtype: "bfloat16", eviction: { keep_last_n_blocks: 1 }, samples: 1 },
      ]);
      expect(report.settings.vllm_args).toEqual({
        quantization: "fp8",
        model_loader_extra_config: expect.stringMatching(/^[\da-f]+$/),
      });
      expect(readFileSync(path("out/results.md"), "utf8")).toMatch(
        /vLLM on cuda, in bfloat16. Eviction: keep.+blocks 1,/,
      );
    }
    expect(calls("started")).toHaveLength(1);
    for (const [changes, flag] of [
      [{ dtype: "float16" }, "--dtype"],
      [{ vllmArgs: {} }, "--vllm-args"],
      [{ cacheTokens: 64 }, "--cache-tokens"],
    ]) {
      const { message } = await evaluateMementos({ ...settings, ...changes }).catch((error) => error);
      expect(message.match(/\S+(?=: was)/g)).toEqual([flag]);
    }
  });

  it("evaluates a training's folder, and asks again only for other weights", async () => {
    const { options, calls, write, path } = scripted({}, "trained/model");
    const input = write("problems.jsonl", [
      { problem: "6 × 7?", answer: "42" },
      { problem: "6 × 8?", answer: "48" },
    ]);
    const settings = { ...options, model: path("trained"), engine: "vllm", input, out: path("out") };
    const { scores } = await evaluateMementos(settings);
    expect([scores.pass_at_1.mean, scores.well_formed.mean]).toEqual([0.5, 1]);
    expect(scores.peak_tokens.mean).toBeLessThan(scores.full_peak_tokens.mean);
    expect(calls("args")[0]).toContain("--max-num-seqs=256");
    await evaluateMementos({ ...settings, model: options.model, engine: undefined });
    expect(calls("started")).toHaveLength(1);
    write("trained/model/model.safetensors", "other weights");
    await expect(evaluateMementos(settings)).rejects.toMatchObject({ code: "other_settings" });
  });

  it("installs vLLM once, and only where there is an NVIDIA GPU", async () => {
    const { options, write, path } = scripted();
    const program = (name, text) => chmodSync(write(`bin/${name}`, `#!/bin/sh\n${text}\n`), 0o755);
    const makeVenv = `for last; do :; done; /bin/mkdir -p "$last/bin"; /bin/cp '${options.python}' "$last/bin"`;
    program("uv", `echo "$@" >> '${path("uv-calls")}'\nif [ "$1" = venv ]; then ${makeVenv}; fi`);
    vi.stubEnv("PATH", path("bin"));
    const generate = () => generateMemento({ model: options.model, prompt: "Hi" });
    await expect(generate()).rejects.toThrow(/needs Linux and an NVIDIA GPU.*--engine llama.cpp.*--python/s);
    expect(existsSync(path("uv-calls"))).toBe(false);
    program("nvidia-smi", "echo 'GPU 0: NVIDIA H100'");
    for (const _ of [1, 2]) expect((await generate()).response).toBe(RESPONSE);
    expect(readFileSync(path("uv-calls"), "utf8").match(/--extra \w+/g)).toEqual(["--extra vllm"]);
  });

  it("shows in doctor's table a Python that has no vLLM, with a remedy that works on this machine", async () => {
    const { write, path } = scripted();
    const program = (name, text) => chmodSync(write(`bin/${name}`, `#!/bin/sh\n${text}\n`), 0o755);
    program("python", "exit 1");
    const { code, stdout } = await cli(["doctor", "--python", path("bin/python")], { env: { PATH: path("bin") } });
    expect(code).toBe(1);
    expect(stdout).toMatch(/vLLM +missing.*No module named 'vllm'.*for this hardware/s);
    expect(stdout).not.toContain("leave out --python");
    program("nvidia-smi", "echo 'GPU 0: NVIDIA H100'");
    vi.stubEnv("PATH", path("bin"));
    const { runSelfTest } = await import("../dist/memento/decode/vllm/self-test.js");
    expect((await runSelfTest({ python: path("bin/python") })).error).toContain("leave out --python");
  });

  it("shows the self-test's gap in doctor, and exits 1 if it fails", async () => {
    const { options } = scripted();
    const report =
      '{"passed": false, "vllm": "0.36.0", "device": "cuda", "dtype": "bfloat16", "gap": 9.61, "unmasked_gap": NaN, "tolerance": 0.5}';
    const { code, stdout } = await cli(["doctor", "--python", options.python], { env: { SCRIPTED_SELF_TEST: report } });
    expect(code).toBe(1);
    expect(stdout).toMatch(/vLLM +0\.36\.0 \(cuda\).*FAILED.*9\.6 to a masked PyTorch pass, and not a number/s);
  });
});
