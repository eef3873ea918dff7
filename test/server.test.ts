import { once } from "node:events";
import { request } from "node:http";
import { expect, it, onTestFinished, vi } from "vitest";
import { GRAPH, rewardServer, STORY } from "./support/reward-server.js";
import { rollout } from "./support/scripted-drama.js";
import { dramaModel, start, workspace } from "./support/workspace.js";

const PERFECT = { response: rollout(STORY, "B"), ground_truth: "B", graph: GRAPH };
const distinct = (length) =>
  Array.from({ length }, (_, at) => ({ ...PERFECT, response: rollout(`Mara hums${at}.`, "B") }));

/** A script that holds every reply until `open` is called. */
function gate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, script: () => opened };
}

it("wants its token everywhere but /health, and never shows a key", async () => {
  const { send, url, judge, one } = await rewardServer({
    token: "s3cret-1",
    apiKey: "sk-extract-1",
    judgeKey: "sk-judge-2",
  });
  const as = (authorization) => ({ headers: { authorization } });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(await one(PERFECT)).toMatchObject({ error: { code: "bad_token" } });
  expect((await send("/metrics", undefined, as("Bearer wrong"))).status).toBe(401);
  expect(await (await send("/health")).json()).toEqual({ status: "ok" });
  const open = { ...PERFECT, ground_truth: "revenge" };
  for (const header of ["Bearer s3cret-1", `Basic ${btoa("any:s3cret-1")}`])
    expect((await send("/v1/reward", open, as(header))).status).toBe(200);
  expect(judge.requests[0].authorization).toBe("Bearer sk-judge-2");
  const health = await (await send("/health", undefined, as("Bearer s3cret-1"))).text();
  expect(health).toContain("max_batch");
  expect(health).not.toMatch(/sk-|s3cret/);
});

it("takes its token from RECAPKIT_TOKEN", async () => {
  vi.stubEnv("RECAPKIT_TOKEN", "s3cret-2");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await (await rewardServer()).send("/metrics")).status).toBe(401);
});

it("refuses a web page when it has no token", async () => {
  const { send } = await rewardServer();
  expect((await send("/v1/reward", PERFECT, { headers: { origin: "https://example.com" } })).status).toBe(403);
});

it.each([
  ["/v1/reward", "{", 400, /not JSON/],
  ["/v1/rewards", { rollouts: [PERFECT, { response: 5 }] }, 400, /^rollouts\.1\.response/],
  ["/v1/rewards", { rollouts: distinct(5) }, 413, /may hold 4 rollouts/],
  ["/get_reward", { query: ["a"], prompts: [], labels: ["B"] }, 400, /one length/],
  ["/get_reward", { query: ["a"], prompts: ["b"], labels: ["B"] }, 400, /does not hold/],
  ["/reward", {}, 404, /routes are/],
  ["/v1/reward", undefined, 405, /POST/],
])("says what is wrong with a request to %s", async (path, body, status, message) => {
  const reply = await (await rewardServer({ maxPending: 4 })).send(path, body);
  expect(reply.status).toBe(status);
  expect((await reply.json()).error.message).toMatch(message);
});

it("refuses a body over the limit before reading it", async () => {
  const sending = request(`${(await rewardServer()).url}/v1/rewards`, {
    method: "POST",
    headers: { "content-length": 2 ** 28 },
  });
  sending.on("error", () => {}).write("{");
  const [reply] = await once(sending, "response");
  expect(reply.statusCode).toBe(413);
  sending.destroy();
});

it("answers 429 while it is full, and then has room again", async () => {
  const { open, script } = gate();
  const { many, send, extractor, one } = await rewardServer(
    { maxPending: 4, profile: "saga" },
    { extractor: { script } },
  );
  const held = many(distinct(4));
  await vi.waitFor(() => expect(extractor.requests).toHaveLength(4));
  const refused = await send("/v1/reward", PERFECT);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"]);
  open();
  await held;
  expect((await one(PERFECT)).reward).toBe(1);
});

it("makes no more calls for a client that has gone, and holds nothing against its group", async () => {
  const { open, script } = gate();
  const { send, extractor, metrics, one } = await rewardServer(
    { workers: 2, profile: "saga" },
    { extractor: { script } },
  );
  const leaving = new AbortController();
  const sent = send("/v1/rewards", { rollouts: distinct(40) }, { signal: leaving.signal }).catch(() => {});
  await vi.waitFor(() => expect(extractor.requests).toHaveLength(2));
  const alone = send("/v1/reward", { ...PERFECT, fill: true }, { signal: leaving.signal }).catch(() => {});
  await vi.waitFor(async () => expect(await metrics()).toContain("recapkit_rollouts_pending 41"));
  leaving.abort();
  await Promise.all([sent, alone]);
  await metrics();
  open();
  await vi.waitFor(async () => expect(await metrics()).toContain("recapkit_rollouts_pending 0"));
  expect(extractor.requests.length).toBeLessThan(10);
  expect((await one({ ...PERFECT, fill: true })).filled).toMatchObject({ reward: 1, stood_in: [] });
});

it("describes every route and every field of its replies in OpenAPI", async () => {
  const { send, one } = await rewardServer();
  const { openapi, paths } = await (await send("/openapi.json")).json();
  expect([openapi, Object.keys(paths)]).toEqual([
    "3.1.0",
    ["/v1/reward", "/v1/rewards", "/get_reward", "/health", "/metrics", "/openapi.json"],
  ]);
  const { properties } = paths["/v1/reward"].post.responses[200].content["application/json"].schema;
  expect(Object.keys(await one({ ...PERFECT, fill: true, explain: true })).sort()).toEqual(
    Object.keys(properties).sort(),
  );
});

it("keeps replies in --cache across a restart", async () => {
  const cache = workspace().path("replies");
  const first = await rewardServer({ cache, profile: "saga" });
  await first.one(PERFECT);
  await first.close();
  const second = await rewardServer({ cache, profile: "saga", baseUrl: first.extractor.url });
  expect([(await second.one(PERFECT)).reward, first.extractor.requests.length]).toEqual([1, 1]);
});

it("prints its URL, and on SIGTERM finishes what it has in hand and exits 0", async () => {
  const { open, script } = gate();
  const [judge, embedder] = [await dramaModel({ script }), await dramaModel()];
  const flags = [
    "--model",
    "m",
    "--base-url",
    judge.url,
    "--classifier-url",
    embedder.url,
    "--embedder",
    "unheard-of",
    "--embedder-url",
    embedder.url,
  ];
  const { child, done, printed } = start(["drama", "serve", "--port", "0", ...flags]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await vi.waitFor(() => expect(printed()).toMatch(/Ready on/), { timeout: 60_000 });
  const [url] = /http:\S+/.exec(printed());
  // A model that it does not know is calibrated at the start.
  const { thresholds } = await (await fetch(`${url}/health`)).json();
  expect(embedder.requests.length).toBeGreaterThan(10);
  expect(thresholds.actionFull).toBeLessThan(0.4);

  const judged = { ...PERFECT, response: rollout(STORY, "for revenge"), ground_truth: "revenge" };
  const reply = fetch(`${url}/v1/reward`, { method: "POST", body: JSON.stringify(judged) });
  await vi.waitFor(() => expect(judge.requests).toHaveLength(1));
  child.kill("SIGTERM");
  await vi.waitFor(() => expect(fetch(`${url}/health`)).rejects.toThrow());
  open();
  expect((await (await reply).json()).reward).toBe(1);
  expect((await done).code).toBe(0);
});

it("sends the extractor's key to no judge on another server", async () => {
  const { one, extractor, judge } = await rewardServer({ apiKey: "sk-extract-1", profile: "saga" });
  await one({ ...PERFECT, response: rollout(STORY, "He lied to her"), ground_truth: "He lied", task_type: "OE" });
  expect(extractor.requests[0].authorization).toBe("Bearer sk-extract-1");
  expect(judge.requests[0].authorization).not.toContain("sk-extract-1");
});
