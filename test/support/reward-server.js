import { onTestFinished } from "vitest";
import { parseGraphReply } from "../../dist/drama/graph/extract/parse-reply.js";
import { serveRewards } from "../../dist/index.js";
import { linesFor } from "./scripted-drama.js";
import { dramaModel, workspace } from "./workspace.js";

export const STORY = "Mara slaps Theo. Theo fires Mara. Mara sues Theo.";
export const GRAPH = parseGraphReply(linesFor(STORY));

/** The scorer's two models. The embedder has a name whose thresholds are known, so that no test waits for calibration. */
export const scriptedEmbedder = ({ url }) => ({
  embedder: "paraphrase-multilingual-MiniLM-L12-v2",
  embedderUrl: url,
  classifierUrl: url,
});

/** A reward server for one test, with a scripted server for each of its four models. Only `saga` calls the extractor. */
export async function rewardServer(options = {}, behaviours = {}) {
  const [extractor, judge, embedder, classifier] = await Promise.all([
    ...["extractor", "judge", "embedder"].map((name) => dramaModel(behaviours[name])),
    dramaModel({ classifier: behaviours.classifier }),
  ]);
  const notices = [];
  const server = await serveRewards({
    port: 0,
    model: "scripted",
    baseUrl: extractor.url,
    judgeUrl: judge.url,
    retries: 1,
    cache: workspace().root,
    ...scriptedEmbedder(embedder),
    classifierUrl: classifier.url,
    onNotice: (message) => notices.push(message),
    ...options,
  });
  onTestFinished(server.close);
  const send = (path, body, init) =>
    fetch(server.url + path, {
      ...(body !== undefined && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) }),
      ...init,
    });
  const post = async (path, body) => (await send(path, body)).json();
  return {
    ...server,
    extractor,
    judge,
    embedder,
    classifier,
    notices,
    send,
    post,
    one: (rollout) => post("/v1/reward", rollout),
    many: async (rollouts, switches) => (await post("/v1/rewards", { rollouts, ...switches })).results,
    metrics: async () => (await send("/metrics")).text(),
  };
}
