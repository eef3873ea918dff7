import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { connectToRewardServer } from "../dist/drama/train/rewards.js";
import { alignGraphs, evaluateDrama, scoreCaption, serveRewards } from "../dist/index.js";
import { STATE_FOLDER } from "../dist/jobs/state/state-folder.js";
import { createTaskOpener } from "../dist/jobs/worker/open-task.js";
import { createKeyResolver } from "../dist/models/keys.js";
import { JOBS } from "../dist/registry.js";
import { annotation } from "./support/annotations.js";
import { queue } from "./support/queue.js";
import { GRAPH, rewardServer, STORY, scriptedEmbedder } from "./support/reward-server.js";
import { rollout } from "./support/scripted-drama.js";
import { dramaModel, evaluatedModel, model, traces, workspace } from "./support/workspace.js";

const SECRETS = {
  OPENAI_API_KEY: "sk-secret-main",
  OPENAI_ADMIN_KEY: "sk-secret-admin",
  OPENAI_ORG_ID: "secret-org",
  OPENAI_PROJECT_ID: "secret-project",
  OPENAI_CUSTOM_HEADERS: "x-gateway: secret-gateway",
};
const MAIN = ["secret-org", "secret-project", "sk-secret-main"];
const OPEN = {
  response: rollout(STORY, "It is a slap, I think."),
  ground_truth: "A slap.",
  task_type: "OE",
  graph: GRAPH,
};

beforeEach(() => {
  for (const [name, value] of Object.entries(SECRETS)) vi.stubEnv(name, value);
  return () => vi.unstubAllEnvs();
});

/** Another origin in front of a scripted server, which notes every secret in any request's headers. */
async function watched(behind, { redirects = false, wants = "" } = {}) {
  const seen = [];
  const server = createServer((incoming, response) => {
    seen.push(Object.values(incoming.headers).join(" "));
    const target = new URL(incoming.url, behind.url);
    if (redirects) return response.writeHead(307, { location: target.href }).end();
    if (!seen.at(-1).includes(wants)) return response.writeHead(401).end('{"error": {"message": "No."}}');
    const { method, headers } = incoming;
    const passed = request(target, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(passed.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    secrets() {
      expect(seen).not.toEqual([]);
      return [...new Set(seen.join(" ").match(/[\w-]*secret[\w-]*/g))].sort();
    },
  };
}

async function origins(count) {
  const behind = await dramaModel();
  return Promise.all(Array.from({ length: count }, () => watched(behind)));
}

async function scoreOn(options, rollouts = [OPEN]) {
  const server = await serveRewards({ port: 0, retries: 0, cache: workspace().root, ...options });
  onTestFinished(server.close);
  const reply = await fetch(`${server.url}/v1/rewards`, { method: "POST", body: JSON.stringify({ rollouts }) });
  return (await reply.json()).results;
}

describe("a key goes only to the origin that it was given for", () => {
  it("in the reward server, with lists of servers", async () => {
    const [first, second, judge, embedder] = await origins(4);
    const rollouts = [1, 2, 3, 4].map((at) => ({ ...OPEN, response: rollout(`${STORY} Ann${at} nods.`, `No. ${at}`) }));
    const lists = { baseUrl: `${first.url},${second.url}`, judgeUrl: `${judge.url}, ${first.url}` };
    const results = await scoreOn(
      { model: "scripted", profile: "saga", ...lists, ...scriptedEmbedder(embedder) },
      rollouts,
    );
    expect(results.flatMap(({ failures }) => failures)).toEqual([]);
    expect([first, second, judge, embedder].map(({ secrets }) => secrets())).toEqual([MAIN, MAIN, [], []]);
  });

  it("when each server has its own", async () => {
    const [main, judge, embedder] = await origins(3);
    vi.stubEnv("RECAPKIT_JUDGE_KEY", "secret-judge");
    await scoreOn({
      model: "scripted",
      profile: "saga",
      baseUrl: main.url,
      apiKey: "secret-flag",
      judgeUrl: judge.url,
      ...scriptedEmbedder(embedder),
      embedderKey: "secret-embedder",
    });
    expect([main, judge, embedder].map(({ secrets }) => secrets())).toEqual([
      ["secret-flag", "secret-org", "secret-project"],
      ["secret-judge"],
      ["secret-embedder"],
    ]);
  });

  it("when a classifier has its own", async () => {
    const [embedder, classifier, unnamed] = await origins(3);
    const options = { ...scriptedEmbedder(embedder), classifierUrl: classifier.url };
    vi.stubEnv("RECAPKIT_CLASSIFIER_KEY", "secret-variable");
    await scoreOn(options);
    await scoreCaption({ reference: STORY, candidate: "Mara hugs Theo.", ...options, classifierKey: "secret-option" });
    vi.stubEnv("RECAPKIT_CLASSIFIER_KEY", "");
    await scoreOn({ ...options, classifierUrl: unnamed.url, apiKey: "secret-flag", embedderKey: "its-own" });
    expect([embedder, classifier, unnamed].map(({ secrets }) => secrets())).toEqual([
      [],
      ["secret-option", "secret-variable"],
      [],
    ]);
  });

  it("when a judge or an embedder is the only server", async () => {
    const [other] = await origins(1);
    await scoreOn({ judgeModel: "scripted", judgeUrl: other.url, apiKey: "secret-flag", ...scriptedEmbedder(other) });
    await alignGraphs(GRAPH, GRAPH, scriptedEmbedder(other));
    expect(other.secrets()).toEqual([]);
  });

  it("and so to an embedder on the main server, in that call alone", async () => {
    const [main, other] = await origins(2);
    const sides = { reference: STORY, candidate: STORY, model: "scripted", ...scriptedEmbedder(main) };
    await scoreCaption({ ...sides, baseUrl: other.url });
    expect(main.secrets()).toEqual([]);
    await scoreCaption({ ...sides, reference: GRAPH, candidate: GRAPH, baseUrl: main.url });
    expect(main.secrets()).toEqual(MAIN);
  });

  it("after a redirect", async () => {
    const [moved] = await origins(1);
    const main = await watched(moved, { redirects: true });
    const [{ failures }] = await scoreOn({ model: "scripted", baseUrl: main.url, ...scriptedEmbedder(main) });
    expect([failures, main.secrets(), moved.secrets()]).toEqual([[], MAIN, []]);
  });

  it("so a reward server's own password comes before RECAPKIT_TOKEN", async () => {
    const server = await watched(await rewardServer({ token: "secret-own/1" }));
    vi.stubEnv("RECAPKIT_TOKEN", "secret-of-another");
    await connectToRewardServer(server.url.replace("//", "//:secret-own%2F1@"));
    expect(server.secrets()).toEqual(["secret-own"]);
  });

  it("or, for OPENAI_API_KEY, to OpenAI's", () => {
    const keys = createKeyResolver("judge", { baseUrl: "http://localhost:1/v1", apiKey: "secret-flag" });
    const hosts = ["https://api.openai.com", "https://eu.api.openai.com", "http://api.openai.com"];
    const alike = ["https://api.openai.com.example.org", "https://api.openai.com:8443", "http://localhost:2"];
    expect([...hosts, ...alike].map((url) => keys(new URL(url)).key)).toEqual([
      ...["sk-secret-main", "sk-secret-main"],
      ...[undefined, undefined, undefined, undefined],
    ]);
  });

  it("in an evaluation, which says how to give the judge a key", async () => {
    const { options, subject, judge } = await evaluation();
    await evaluateDrama(options);
    expect([subject.secrets(), judge.secrets()]).toEqual([MAIN, []]);
    const locked = await evaluation("secret-judge");
    await expect(evaluateDrama(locked.options)).rejects.toThrow(/RECAPKIT_JUDGE_KEY/);
  });
});

async function evaluation(wants = "") {
  const { write, path } = workspace();
  const subject = await watched(await evaluatedModel(() => OPEN.response));
  const judge = await watched(await evaluatedModel(() => "<answer>1.0</answer>"), { wants });
  const input = write("test.jsonl", [annotation(1, { q_type: "OE", candidates: null, answer: "A slap." })]);
  const servers = { model: "scripted", baseUrl: subject.url, judgeModel: "judge", judgeUrl: judge.url };
  return { subject, judge, options: { input, out: path("out"), blind: true, samples: 1, ...servers } };
}

describe("a worker's keys", { tags: "queue" }, () => {
  const ONE_CALL = { model: "scripted", scorer: "builtin", judge: "none", workerTimeout: 2 };

  it("do not go to a server that only the job names", async () => {
    const [{ build }, redis, named] = [workspace(), await queue(), await watched(await model())];
    const { notices } = redis.worker({ apiKey: "secret-flag" });
    expect((await build(traces(1), { ...ONE_CALL, baseUrl: named.url, ...redis.options })).rows).toHaveLength(1);
    expect(named.secrets()).toEqual([]);
    expect(notices.join()).toContain("gets no key");
  });

  it("go there once the worker's owner names it, as the job's error says", async () => {
    const [{ build }, redis] = [workspace(), await queue()];
    const named = await watched(await model(), { wants: "sk-secret-main" });
    const options = { ...ONE_CALL, baseUrl: named.url, ...redis.options };
    const first = redis.worker();
    await expect(build(traces(1), options)).rejects.toThrow(`start it with --base-url ${named.url}`);
    await first.leave();
    vi.stubEnv("OPENAI_BASE_URL", named.url);
    redis.worker();
    expect((await build(traces(1), options)).rows).toHaveLength(1);
  });

  it("do not go to an embedder that only the job names", async () => {
    vi.stubEnv("RECAPKIT_EMBEDDER_KEY", "secret-embedder");
    const [redis, [embedder], { options }] = [await queue(), await origins(1), await evaluation()];
    redis.worker();
    const builtIn = { judgeModel: undefined, judgeUrl: undefined, ...scriptedEmbedder(embedder) };
    await evaluateDrama({ ...options, ...builtIn, ...redis.options });
    expect(embedder.secrets()).toEqual([]);
  });

  it("go to a classifier only if the worker's owner names it", async () => {
    vi.stubEnv("RECAPKIT_CLASSIFIER_KEY", "secret-classifier");
    const [redis, [embedder, own, other]] = [await queue(), await origins(3)];
    redis.worker({ classifierUrl: own.url });
    const builtIn = { judgeModel: undefined, judgeUrl: undefined, ...scriptedEmbedder(embedder), ...redis.options };
    for (const { url } of [own, other])
      await evaluateDrama({
        ...(await evaluation()).options,
        ...builtIn,
        classifierUrl: url,
        classifierKey: "its-own",
      });
    expect([own.secrets(), other.secrets()]).toEqual([["secret-classifier"], []]);
  });

  it("go to a judge only if the worker's owner names it", async () => {
    vi.stubEnv("RECAPKIT_JUDGE_KEY", "secret-judge");
    const redis = await queue();
    const [own, other] = [await evaluation(), await evaluation()];
    redis.worker({ judgeUrl: own.judge.url });
    // The coordinator asks each server what it serves, with keys of its own.
    for (const { options } of [own, other])
      await evaluateDrama({ ...options, ...redis.options, apiKey: "its-own", judgeKey: "its-own" });
    expect([own.subject, own.judge, other.judge].map(({ secrets }) => secrets())).toEqual([
      ["secret-org", "secret-project"],
      ["secret-judge"],
      [],
    ]);
  });
});

describe("a worker writes only in the folder of a running job", { tags: "video" }, () => {
  const video = { path: "a.mp4", stream: 0, width: 64, height: 36, rate: "25/1", duration: 5, subtitles: [] };
  const check = (job, config, scratch, unit) =>
    createTaskOpener(JOBS, { threads: 1 })({ job, config, scratch, servers: {} }, async (task) =>
      task.sharedPaths(unit),
    );

  it("and refuses any other place", async () => {
    const { path } = workspace();
    const [out, home] = [path("out"), path("home")];
    const scratch = join(out, STATE_FOLDER, "staging");
    for (const folder of [scratch, home]) mkdirSync(folder, { recursive: true });
    const build = (clipsFolder, place, unit) =>
      check("drama build", { clipsFolder }, place, { clip: { id: "v1" }, video, ...unit });
    const fetch = (folder, place, id) => check("drama fetch", { out: folder }, place, { clips: [{ clip: { id } }] });

    await build(join(out, "clips"), scratch);
    await fetch(out, scratch, "v1");
    for (const attempt of [
      () => build(home, scratch),
      () => build(join(home, "clips"), scratch),
      () => build(join(home, "clips"), home),
      () => build(join(out, "clips"), scratch, { clip: { id: "../../home/v1" } }),
      () => build(join(out, "clips"), scratch, { video: { ...video, rate: "25/1,null" } }),
      () => fetch(home, scratch, "v1"),
      () => fetch(out, scratch, "../home/v1"),
    ])
      await expect(attempt()).rejects.toThrow("Check who can write to Redis");
    await expect(fetch(home, join(home, STATE_FOLDER, "staging"), "v1")).rejects.toThrow("does not see a running job");
  });
});
