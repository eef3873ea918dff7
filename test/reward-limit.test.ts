import { describe, expect, it, onTestFinished, vi } from "vitest";
import { evaluateDrama, serveRewards, trainDrama } from "../dist/index.js";
import { queue } from "./support/queue.js";
import { GRAPH, rewardServer, STORY, scriptedEmbedder } from "./support/reward-server.js";
import { linesFor, rollout } from "./support/scripted-drama.js";
import { dramaModel, start, workspace } from "./support/workspace.js";

const FREE_EMBEDDER = `${scriptedEmbedder({}).embedder}=0,0`;
/** A dollar a token, so that a limit reads as a count. The `saga` profile pays to extract every caption. */
const PRICED = { profile: "saga", price: ["1000000,1000000", FREE_EMBEDDER], maxOutputTokens: 200 };

const step = (size, from = 0) =>
  Array.from({ length: size }, (_, at) => ({
    response: rollout(`${STORY} Mara hums${from + at}.`, "B"),
    ground_truth: "B",
    graph: GRAPH,
  }));

/** What the scripted server charges for all that reached it, answered or not. */
const billed = ({ requests }) =>
  requests.reduce((total, { messages }) => {
    const reply = linesFor(
      messages
        .at(-1)
        .content.split(/\n(?:Description|Caption):\n/)
        .at(-1),
    );
    return total + Math.ceil(JSON.stringify(messages).length / 4) + Math.ceil(reply.length / 4);
  }, 0);

const post = (url, rollouts) => fetch(`${url}/v1/rewards`, { method: "POST", body: JSON.stringify({ rollouts }) });

/** `drama serve` with no --cache, in a process of its own. */
async function served(extractor, embedder, home, limit) {
  const { embedder: name, embedderUrl } = scriptedEmbedder(embedder);
  const flags = [
    ...[
      "--port=0",
      "--json",
      "--profile=saga",
      "--model=scripted",
      `--base-url=${extractor.url}`,
      "--max-output-tokens=200",
    ],
    ...[`--embedder=${name}`, `--embedder-url=${embedderUrl}`, `--max-cost=${limit}`, "--workers=4"],
    ...PRICED.price.map((price) => `--price=${price}`),
  ];
  const server = start(["drama", "serve", ...flags], { env: { RECAPKIT_CACHE: home } });
  onTestFinished(() => server.child.kill("SIGKILL"));
  await vi.waitUntil(() => server.printed().trimEnd().endsWith("}"), { timeout: 120_000 });
  return { ...server, url: JSON.parse(server.printed()).url };
}

describe("--max-cost on the reward server", () => {
  it("refuses whole requests at the limit, and goes on under a higher one without paying twice", async () => {
    const cache = workspace().root;
    const first = await rewardServer({ ...PRICED, cache, maxCost: 8000 });
    const packed = JSON.stringify({ answer: "B", graph: GRAPH });
    const [paid] = await first.many(step(1));
    for (const [path, body] of [
      ["/v1/rewards", { rollouts: step(30) }],
      ["/v1/rewards", { rollouts: step(30), fill: true }],
      ["/v1/reward", { ...step(1, 99)[0], fill: true }],
      ["/get_reward", { query: [step(1, 99)[0].response], prompts: [""], labels: [packed] }],
    ]) {
      const reply = await first.send(path, body);
      expect([reply.status, await reply.json()]).toEqual([
        402,
        { error: { code: "cost_limit", message: expect.stringContaining("higher --max-cost") } },
      ]);
    }
    expect(await first.many(step(1))).toEqual([paid]);
    expect(await first.post("/health")).toMatchObject({ cost_usd: billed(first.extractor), max_cost_usd: 8000 });
    expect(billed(first.extractor)).toBeGreaterThan(5000);
    expect(billed(first.extractor)).toBeLessThanOrEqual(8000);
    await first.close();

    const second = await rewardServer({ ...PRICED, cache, maxCost: 1e6, baseUrl: first.extractor.url });
    expect(await second.many(step(30))).toEqual(await (await rewardServer({ profile: "saga" })).many(step(30)));
    expect(first.extractor.requests).toHaveLength(30);
  });

  it("holds across kills, with no --cache", async () => {
    const [home, embedder] = [workspace().root, await dramaModel()];
    const servers = [];
    const script = (_, count) => {
      if (count !== 6 && count !== 12) return undefined;
      servers.at(-1).child.kill("SIGKILL");
      return servers.at(-1).done.then(() => undefined);
    };
    const extractor = await dramaModel({ script });
    const statuses = [];
    for (const _ of [1, 2, 3]) {
      servers.push(await served(extractor, embedder, home, 24_000));
      statuses.push((await post(servers.at(-1).url, step(60)).catch(() => ({ status: "killed" }))).status);
    }
    expect(statuses).toEqual(["killed", "killed", 402]);
    expect(billed(extractor)).toBeLessThanOrEqual(24_000);
  });

  it("holds for servers that share a folder, as a trainer's processes do", async () => {
    const [cache, extractor] = [workspace().root, await dramaModel({ latencyMs: 20 })];
    const options = { ...PRICED, cache, maxCost: 12_000, baseUrl: extractor.url };
    const servers = [await rewardServer(options), await rewardServer(options), await rewardServer(options)];
    const replies = await Promise.all(servers.map(({ url }, at) => post(url, step(30, 100 * at))));
    expect(replies.map(({ status }) => status)).toEqual([402, 402, 402]);
    expect(billed(extractor)).toBeGreaterThan(9000);
    expect(billed(extractor)).toBeLessThanOrEqual(12_000);
  });

  it("is not used up by calls that a server refuses", async () => {
    const script = (_, count) => count <= 6 && { status: count % 2 ? 401 : 404 };
    const { many, post } = await rewardServer({ ...PRICED, maxCost: 4000 }, { extractor: { script } });
    expect((await many(step(6))).map(({ caption }) => caption)).toEqual(new Array(6).fill(null));
    expect((await post("/health")).cost_usd).toBe(0);
  });

  it("counts a paid embedder, and keeps its vectors", async () => {
    const [cache, embedder] = [workspace().root, await dramaModel()];
    const paid = { ...scriptedEmbedder(embedder), cache, price: ["1000000,0", "scripted=0,0"], maxCost: 1500 };
    const bytes = () => Buffer.byteLength(embedder.requests.flatMap(({ input }) => input).join(""));
    const first = await rewardServer(paid);
    const scored = await first.many(step(2));
    expect((await post(first.url, step(200))).status).toBe(402);
    expect(bytes()).toBeLessThanOrEqual(1500);
    await first.close();
    const before = bytes();
    expect([await (await rewardServer(paid)).many(step(2)), bytes()]).toEqual([scored, before]);
  });

  it("needs every model's price, and one machine", async () => {
    await expect(rewardServer({ maxCost: 1, price: ["scripted=1,1"] })).rejects.toThrow(/price of paraphrase/);
    const several = { machines: 2, mainAddress: "127.0.0.1:1", processes: 1, stage: "rl", maxCost: 1 };
    await expect(trainDrama({ input: "in", base: "a/b", out: "out", ...several })).rejects.toThrow(/--reward-url/);
  });
});

async function expectPaidEmbedderCounted(where: "here" | "on a worker") {
  const [{ write, path }, embedder] = [workspace(), await dramaModel()];
  const redis = where === "here" ? undefined : await queue();
  redis?.worker();
  const rows = Array.from({ length: 40 }, (_, id) => ({
    id,
    reference: `The guard takes ring ${id}.`,
    prediction: STORY,
  }));
  const options = {
    input: write("test.jsonl", rows),
    out: path("out"),
    workers: 2,
    ...redis?.options,
    ...scriptedEmbedder(embedder),
    price: ["1000000,0"],
  };
  const texts = () => embedder.requests.flatMap(({ input }) => input);
  expect((await evaluateDrama({ ...options, maxCost: 20 })).status).toBe("cost_limit");
  expect(texts().join("").length).toBeLessThanOrEqual(20);
  const { status, usage } = await evaluateDrama({ ...options, maxCost: 1e6 });
  expect([status, usage.cost_usd >= texts().join("").length]).toEqual(["finished", true]);
  expect(texts().length).toBeGreaterThan(40);
}

it("drama eval counts a paid embedder here", () => expectPaidEmbedderCounted("here"));
it("drama eval counts a paid embedder on a worker", { tags: "queue" }, () => expectPaidEmbedderCounted("on a worker"));

describe("a kept reply", () => {
  const OPEN = { ...step(1)[0], response: rollout(STORY, "for revenge"), ground_truth: "spite" };
  const says = (verdict) => () => `<verdict>${verdict}</verdict>`;

  it("serves only the server that gave it", async () => {
    const cache = workspace().root;
    const accuracyBy = async ({ url }) => (await (await rewardServer({ cache, judgeUrl: url })).one(OPEN)).accuracy;
    const [strict, lenient] = [await dramaModel({ script: says("no") }), await dramaModel({ script: says("yes") })];
    expect([await accuracyBy(strict), await accuracyBy(lenient), await accuracyBy(strict)]).toEqual([0, 1, 0]);
    expect(strict.requests).toHaveLength(1);
  });

  it("is kept by default, until the address has other weights", async () => {
    vi.stubEnv("RECAPKIT_CACHE", workspace().root);
    onTestFinished(() => vi.unstubAllEnvs());
    const card = { root: "/checkpoints/100" };
    const judge = await dramaModel({ card, script: () => says(card.root.endsWith("100") ? "no" : "yes")() });
    const accuracy = async (judgeUrl = judge.url) => {
      const server = await serveRewards({
        port: 0,
        judgeModel: "scripted",
        judgeUrl,
        ...scriptedEmbedder(embedder),
      });
      const { results } = await (await post(server.url, [OPEN])).json();
      await server.close();
      return [results[0].accuracy, judge.requests.length];
    };
    const embedder = await dramaModel();
    expect([await accuracy(), await accuracy(`${judge.url}/`)]).toEqual([
      [0, 1],
      [0, 1],
    ]);
    card.root = "/checkpoints/200";
    expect(await accuracy()).toEqual([1, 2]);
  });
});

it("grades a summary that is not marked as one", async () => {
  const { many } = await rewardServer();
  const rows = [
    { question: "Please describe the video and give a plot analysis." },
    { question: "Summarize this clip." },
    { question: "请概括这段视频的剧情。" },
    { ground_truth: `<caption>${STORY}</caption><highlights>A slap.</highlights><summary>${STORY}</summary>` },
    { question: "Why does Mara read the summary of the will?" },
    { question: "Summarize this clip.", task_type: "OE" },
  ];
  const results = await many(rows.map((row) => ({ ...step(1)[0], ground_truth: STORY, ...row })));
  expect(results.map(({ task_type, accuracy }) => `${task_type} ${accuracy}`)).toEqual([
    ...new Array(4).fill("SUMMARY 0.8"),
    ...["OE 0", "OE 0"],
  ]);
});
