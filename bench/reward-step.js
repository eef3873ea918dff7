// The cost of the caption reward, through `drama serve`. Needs RECAPKIT_TEST_DATA, and Linux for CPU time and memory.
//   node bench/reward-step.js step     512 rollouts, beside the classifier's floor
//     --embedder local                 the real embedder, in place of a scripted server
//     --pairs-per-second N             the scripted classifier's throughput
//     --classifier-url URL             a real vLLM or TEI server, with no key, in place of the scripted one
//     --prompts N                      groups of 8 rollouts in the step
//   node bench/reward-step.js local    pairs for each rollout, seconds and peak memory, with the local models
//   node bench/reward-step.js length   a caption ten times as long, with scripted models
// Options for Node, such as --cpu-prof, reach the server too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { request } from "undici";
import { rollout } from "../test/support/scripted-drama.js";
import { cpuSeconds, peakBytes } from "./process-usage.js";
import { GROUP, groupOf } from "./reward/captions.js";
import { LATENCY_MS, startServer } from "./reward/models.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    embedder: { type: "string", default: "served" },
    "pairs-per-second": { type: "string", default: "2000" },
    "classifier-url": { type: "string" },
    prompts: { type: "string" },
  },
});
const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
/** Pairs in a request, and requests in flight, of which the floor is the fastest. */
const FLOOR_SETTINGS = [
  [32, 2],
  [32, 8],
  [32, 32],
];
const captionRollout = (reference_caption, caption) => ({
  response: rollout(caption, "B"),
  ground_truth: "B",
  reference_caption,
});
const WARM_UP = captionRollout("A cook opens a door. He drops a pan.", "A man opens the door. A pan falls.");
const CHINESE = captionRollout("厨师打开了门。他把锅掉在地上。", "一个男人开了门。锅掉了。");

const sum = (values) => values.reduce((total, value) => total + value, 0);
const range = (count) => Array.from({ length: count }, (_, at) => at);
const inputsOf = (bodies) => bodies.flatMap(({ input, inputs }) => input ?? inputs);

async function post(url, body) {
  const headers = { "content-type": "application/json" };
  const reply = await request(url, { method: "POST", headers, body: JSON.stringify(body), headersTimeout: 0 });
  if (reply.statusCode !== 200) throw new Error(`${url} answered ${reply.statusCode}: ${await reply.body.text()}`);
  return reply.body.json();
}

/** Starts `drama serve`, and scores one small rollout so that its models are loaded. */
async function serve({ embedder, classifier }) {
  const args = [
    ...(embedder ? ["--embedder=paraphrase-multilingual-MiniLM-L12-v2", `--embedder-url=${embedder.url}`] : []),
    ...(classifier ? [`--classifier-url=${classifier.url}`] : []),
  ];
  const child = spawn(process.execPath, [...process.execArgv, CLI, "drama", "serve", "--port=0", ...args], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  child.stderr.pipe(process.stderr);
  process.on("exit", () => child.kill());
  let url;
  for await (const line of createInterface(child.stdout)) {
    url = /http:\/\/[\d.:]+\d/.exec(line)?.[0];
    if (url) break;
  }
  if (!url) throw new Error("drama serve did not start");
  const counted = async () =>
    Number(/^recapkit_pairs_classified\w* (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1]);
  async function score(rollouts) {
    const before = { pairs: await counted(), cpu: cpuSeconds(child.pid), at: performance.now() };
    const { results } = await post(`${url}/v1/rewards`, { rollouts });
    const [seconds, cpu] = [(performance.now() - before.at) / 1000, cpuSeconds(child.pid) - before.cpu];
    const failure = results.flatMap(({ failures }) => failures)[0];
    if (failure) throw new Error(failure.message);
    const words = sum(results.map((result) => result.caption_words)) / results.length;
    return { seconds, cpu, words, pairs: (await counted()) - before.pairs };
  }
  await score([WARM_UP]);
  await classifier?.take();
  return {
    score,
    peakMb: () => Math.round(peakBytes(child.pid) / 1e6),
    close: () => child.stderr.unpipe().resume() && child.kill() && once(child, "exit"),
  };
}

/** The seconds to send the same inputs straight to the server. */
async function replay(origin, bodies, size, calls) {
  const [field, route] = bodies[0].input ? ["input", "/classify"] : ["inputs", "/predict"];
  // vLLM takes texts or tokens in one request, and not both.
  const batches = [true, false].flatMap((isText) => {
    const inputs = inputsOf(bodies).filter((input) => (typeof input === "string") === isText);
    return range(Math.ceil(inputs.length / size)).map((at) => inputs.slice(at * size, (at + 1) * size));
  });
  const started = performance.now();
  await Promise.all(
    range(calls).map(async () => {
      while (batches.length > 0) await post(origin + route, { ...bodies[0], [field]: batches.shift() });
    }),
  );
  return (performance.now() - started) / 1000;
}

async function step() {
  const real = flags["classifier-url"] && new URL(flags["classifier-url"]).origin;
  const classifier = await (real
    ? startServer("recorder", real)
    : startServer("classifier", flags["pairs-per-second"]));
  const embedder = flags.embedder === "local" ? undefined : await startServer("embedder");
  const server = await serve({ embedder, classifier });
  const rollouts = range(Number(flags.prompts ?? 64)).flatMap((prompt) => groupOf(prompt));
  const { seconds, cpu, words, pairs } = await server.score(rollouts);
  const bodies = await classifier.take();
  const floors = [];
  for (const [size, calls] of FLOOR_SETTINGS) floors.push(await replay(real ?? classifier.url, bodies, size, calls));
  const floor = Math.min(...floors);
  console.log(
    `Classifier: ${real ?? `scripted, ${flags["pairs-per-second"]} pairs a second and ${LATENCY_MS} ms a request`}. Embedder: ${flags.embedder}.`,
  );
  console.log(
    `${rollouts.length} rollouts of ${words.toFixed(0)} words: ${pairs} pairs in ${bodies.length} requests, ${(pairs / rollouts.length).toFixed(1)} a rollout`,
  );
  console.log(
    `Floor: ${FLOOR_SETTINGS.map(([, calls], at) => `${floors[at].toFixed(2)} s with ${calls} in flight`).join(", ")}`,
  );
  console.log(
    `Step: ${seconds.toFixed(2)} s, ${(seconds / floor).toFixed(2)} times the floor; the reward server took ${cpu.toFixed(2)} s of CPU and ${server.peakMb()} MB`,
  );
  await Promise.all([server, classifier, embedder].map((each) => each?.close()));
}

/** Each rollout has a prompt of its own, so that none finds its pairs in the cache. */
async function local() {
  const server = await serve({});
  console.log(`Peak memory once the models for English have loaded: ${server.peakMb()} MB`);
  const runs = [];
  for (const prompt of range(Number(flags.prompts ?? 24)))
    runs.push(await server.score([groupOf(prompt)[prompt % GROUP]]));
  const mean = (name, digits) => (sum(runs.map((run) => run[name])) / runs.length).toFixed(digits);
  const most = Math.max(...runs.map(({ pairs }) => pairs));
  console.log(
    `${runs.length} rollouts of ${mean("words", 0)} words: ${mean("pairs", 1)} pairs each and ${most} at most, ${mean("seconds", 2)} s each`,
  );
  const group = await server.score(groupOf(runs.length));
  console.log(`A group of ${GROUP} at once: ${group.seconds.toFixed(1)} s. Peak memory: ${server.peakMb()} MB`);
  const { pairs } = await server.score([CHINESE]);
  console.log(`Peak memory after ${pairs} pairs on the multilingual classifier too: ${server.peakMb()} MB`);
  await server.close();
}

/** A model's time grows with the pairs and their length. The reward server's own is its CPU time. */
async function length() {
  const [classifier, embedder] = await Promise.all([startServer("classifier", "Infinity"), startServer("embedder")]);
  let usual;
  for (const [words, referenceWords] of [
    [120, 120],
    [1200, 120],
    [1200, 1200],
  ]) {
    const server = await serve({ embedder, classifier });
    await server.score(range(8).flatMap((prompt) => groupOf(50 + prompt)));
    await classifier.take();
    // Every case scores as many words. A long caption takes many clips, so its prompts are far apart.
    const scale = words / 120;
    const rollouts = range(40 / scale).flatMap((prompt) => groupOf(scale * prompt, { words, referenceWords }));
    const { cpu, pairs } = await server.score(rollouts);
    const characters = inputsOf(await classifier.take())
      .flat()
      .join("").length;
    const totals = { pairs, "characters in them": characters, "ms of CPU": 1000 * cpu };
    const costs = Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / rollouts.length]));
    usual ??= costs;
    const shown = Object.entries(costs).map(
      ([name, cost]) => `${cost.toFixed(0)} ${name} (${(cost / usual[name]).toFixed(1)} times)`,
    );
    console.log(`${words} words against ${referenceWords}: ${shown.join(", ")}`);
    await server.close();
  }
  for (const each of [classifier, embedder]) each.close();
}

const part = { step, local, length }[positionals[0] ?? "step"];
if (!part) throw new Error("Name a part: step, local or length");
await part();
