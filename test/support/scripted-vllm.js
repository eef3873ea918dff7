// Stands in for a Python that has vLLM: it speaks child.py's protocol, and then serves as vLLM does on a Unix socket.
// A token is a byte or one of SPECIALS. The model's config.json has the script, and calls.jsonl beside it gets a record.
import { spawn } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const DELIMITERS = ["<|block_start|>", "<|block_end|>", "<|summary_start|>", "<|summary_end|>"];
const SPECIALS = [...DELIMITERS, "<|im_start|>", "<|im_end|>", "<s>"];
const END = 256 + SPECIALS.indexOf("<|im_end|>");
const TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m.role + '\\n' + m.content }}<|im_end|>{% endfor %}<|im_start|>{{ 'assistant\\n' }}";

const block = (text, summary) => `<|block_start|>${text}<|block_end|><|summary_start|>${summary}<|summary_end|>`;
export const RESPONSE = `<think>${block("Six times seven, née 6 × 7.", "6×7")}${block("That makes 42.", "42")}</think>\\boxed{42}`;

export function tokenize(text, specials = SPECIALS) {
  const pattern = new RegExp(`(${specials.map((name) => name.replaceAll("|", "\\|")).join("|") || "$^"})`);
  return text.split(pattern).flatMap((part, at) => (at % 2 ? 256 + SPECIALS.indexOf(part) : [...Buffer.from(part)]));
}

/** Writes a model folder and a `python` for it in a test's workspace. */
export function scriptedVllm({ write, path }, script = {}, name = "checkpoint") {
  const python = write("python", `#!/bin/sh\nexec '${process.execPath}' '${fileURLToPath(import.meta.url)}' "$@"\n`);
  chmodSync(python, 0o755);
  write(`${name}/config.json`, JSON.stringify(script));
  write(`${name}/model.safetensors`, "weights");
  const record = path(name, "calls.jsonl");
  const all = () => (existsSync(record) ? readFileSync(record, "utf8").trim().split("\n").map(JSON.parse) : []);
  return { python, model: path(name), calls: (kind) => all().flatMap((call) => (kind in call ? [call[kind]] : [])) };
}

function runChild(folder) {
  let script;
  let record;
  process.stdin.resume().on("end", () => {
    rmSync(folder, { recursive: true, force: true });
    process.exit();
  });
  const methods = {
    describe(model) {
      script = { response: RESPONSE, specials: SPECIALS, ...JSON.parse(readFileSync(join(model, "config.json"))) };
      record = (call) => appendFileSync(join(model, "calls.jsonl"), `${JSON.stringify(call)}\n`);
      record({ started: { pid: process.pid, folder, env: { stats: process.env.VLLM_NO_USAGE_STATS } } });
      return {
        folder: model,
        device: script.device ?? "cpu",
        architecture: "qwen3",
        dtype: "float32",
        positions: 1000,
        values_per_token: 64,
        memento: script.memento ?? null,
        chat_template: TEMPLATE,
        pieces: [...Array.from({ length: 256 }, (_, byte) => String.fromCharCode(byte)), ...SPECIALS],
        bos_token: 256 + SPECIALS.indexOf("<s>"),
        bos_text: "<s>",
        eos_text: "<|im_end|>",
        end_tokens: [END],
        control_tokens: Object.fromEntries(script.specials.map((name) => [name, tokenize(name)[0]])),
      };
    },
    tokenize: (text, parseControls) => tokenize(text, parseControls ? script.specials : []),
    serve(args) {
      record({ args });
      if (script.log) console.log(script.log);
      // This one is in vLLM's process group, and holds none of its pipes.
      if (script.hasHelper) record({ helper: spawn("sleep", ["60"], { stdio: "ignore" }).pid });
      if (script.startLog) setImmediate(() => die(script.startLog));
      else if (!script.neverStarts) serve(args, script, record);
      return null;
    },
  };
  const channel = new Socket({ fd: 3 });
  createInterface({ input: channel }).on("line", (line) => {
    const { method, args } = JSON.parse(line);
    channel.write(`${JSON.stringify({ result: methods[method](...args) })}\n`);
  });
}

function die(log) {
  process.stderr.write(`${log}\n`, () => process.exit(1));
}

function serve(args, script, record) {
  const flag = (name) => args.find((arg) => arg.startsWith(`--${name}=`))?.split("=")[1];
  const pages = `block_size="${flag("block-size") ?? 16}",num_gpu_blocks="${flag("num-gpu-blocks-override") ?? 101}"`;
  const documents = {
    "/health": "",
    "/v1/models": JSON.stringify({ data: [{ max_model_len: Number(flag("max-model-len") ?? 1000) }] }),
    "/metrics": `vllm:cache_config_info{${pages}} 1.0\nvllm:num_preemptions_total{engine="0"} 3.0\n`,
  };
  createServer(async (request, response) => {
    if (request.method === "GET") return response.end(documents[request.url]);
    const body = await json(request);
    record({ body });
    const asked = Buffer.from(body.prompt.filter((token) => token < 256)).toString();
    if (asked.includes("Refuse")) return response.writeHead(400).end('{"error": {"message": "No.", "code": 400}}');
    const choiceOf = (token_ids, ending) => ({
      // What vLLM's detokenizer makes of the tokens must not matter.
      text: "?",
      token_ids,
      finish_reason: null,
      logprobs:
        body.logprobs === undefined
          ? null
          : { top_logprobs: token_ids.map((token) => ({ [`token_id:${token}`]: -2, "token_id:33": -1 })) },
      ...ending,
    });
    const tokens = [...tokenize(script.response), END].slice(0, script.cacheLimit).slice(0, body.max_tokens);
    const ending = body.stop_token_ids.includes(tokens.at(-1))
      ? { finish_reason: "stop" }
      : { finish_reason: "length", stop_reason: tokens.length === script.cacheLimit ? "cache_limit" : null };
    if (!body.stream) {
      const scores = (token) => ({ [token]: { logprob: -token / 100, rank: 5 }, 33: { logprob: -0.1, rank: 1 } });
      const prompt_logprobs = body.prompt.map((token, at) => (at === 0 ? null : scores(token)));
      return response.end(JSON.stringify({ choices: [{ ...choiceOf(tokens, ending), prompt_logprobs }] }));
    }
    const event = (choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`;
    // vLLM joins the tokens that a slow reader has missed, and an event may arrive in parts.
    const first = event(choiceOf(tokens.slice(0, -1).slice(0, 30)));
    response.write(first.slice(0, 20));
    await new Promise(setImmediate);
    response.write(first.slice(20));
    if (asked.includes("Crash")) return die(script.crashLog);
    if (asked.includes("Hang")) return response.on("close", () => record({ aborted: asked }));
    for (const token of tokens.slice(30, -1)) response.write(event(choiceOf([token])));
    response.end(`${event(choiceOf(tokens.slice(-1), ending))}data: [DONE]\n\n`);
  }).listen(flag("uds"));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [, module, , folder] = process.argv.slice(2);
  if (module === "recapkit._vllm.child") runChild(folder);
  if (module === "recapkit._vllm.self_test") console.log(`INFO Loading\n${process.env.SCRIPTED_SELF_TEST}\nINFO Done`);
}
