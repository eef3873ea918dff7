import { Registry } from "prom-client";
import { addGauge } from "../../http/metrics.js";
import type { RunningServer } from "../../http/server.js";
import { startServer } from "../../http/start-server.js";
import { StandaloneModels } from "../../jobs/calls/standalone-models.js";
import { requirePrice } from "../../jobs/cost/usage.js";
import { withZeroTemperature } from "../../jobs/model-options.js";
import { resolveBaseUrl } from "../../models/base-url.js";
import { checkClassifier } from "../../models/classifier/classifier.js";
import { givenKey, judgeServer } from "../../models/keys.js";
import { pricing } from "../../models/prices.js";
import { codeOf, RecapkitError } from "../../support/errors.js";
import { parseOptions } from "../../support/options/declare.js";
import { findFatalGraphFault } from "../annotations/graph-fault.js";
import { SCORER_VERSION } from "../graph/align/alignment.js";
import { checkEmbedder } from "../graph/align/embedder.js";
import { createEmbeddingPayer, isPaidModel } from "../graph/align/paid-embeddings.js";
import { needsGraphs, Scorer } from "../graph/align/scorer.js";
import { createExtractor, extractGraph, provenanceOf } from "../graph/extract/extract-graph.js";
import { readGraphs } from "../graph/graph-files.js";
import { isEnglish } from "../graph/language/is-english.js";
import { BatchScorer } from "./batch-scorer.js";
import { describeMixedExtractors, type ReferenceGraphs, textsOf } from "./caption/caption-reference.js";
import { otherLanguageShare } from "./caption/other-language.js";
import { modelJudge } from "./judge/model-judge.js";
import { createRewardMetrics } from "./metrics.js";
import {
  type RewardModelSettings,
  type RewardServerOptions,
  type RewardServerSettings,
  rewardServerOptions,
} from "./options.js";
import { rewardRoutes } from "./routes.js";
import { LIMITS } from "./schemas.js";
import type { ScoringServices } from "./score-rollout.js";
import { AT_COST_LIMIT } from "./shared-budget.js";
import { hostedModels, openSpending } from "./spending.js";

const SAMPLES = { english: "A guard opens the door.", other: "守卫打开了门。" };
/** How many of the reference graphs are read to learn their languages. */
const SAMPLED_GRAPHS = 256;

/**
 * Starts the reward server, and resolves once it can score. docs/rewards.md has its routes.
 *
 * @example const { url, close } = await serveRewards({ graphs: "gt_graphs.json", port: 0 });
 */
export async function serveRewards(options: RewardServerOptions = {}): Promise<RunningServer> {
  const settings = parseOptions(rewardServerOptions, options);
  checkRewardModels(settings);
  const registry = new Registry();
  const metrics = createRewardMetrics(registry);
  const spending = openSpending(settings, settings.onNotice);
  const models = new StandaloneModels({
    ...settings,
    storage: spending,
    onUsage: (usage) => metrics.countUsage(usage),
  });
  const price = pricing(settings.price, settings.embedderUrl);
  const payer = isPaidModel(settings.embedder ?? "", price)
    ? createEmbeddingPayer({ cache: models.cache, budget: spending?.budget, price })
    : undefined;
  const captionScorer = Scorer.open(settings, { ...settings, payer });
  const release = async (): Promise<void> => {
    const reason = new RecapkitError("shutting_down", "The server is shutting down.");
    models.close(reason);
    spending?.close(reason);
    await captionScorer.close();
  };
  try {
    const { services, about } = await openServices(settings, captionScorer, models);
    const scorer = new BatchScorer(services, metrics, settings);
    addGauge(registry, "rollouts_pending", "Rollouts in hand.", () => scorer.pending);
    addGauge(
      registry,
      "texts_embedded",
      "Texts sent to the embedder since the start.",
      () => captionScorer.embedder.vectors.embedded,
    );
    addGauge(
      registry,
      "pairs_classified",
      "Pairs sent to the classifier since the start.",
      () => captionScorer.classifier.classified,
    );
    const limits = { max_body_bytes: LIMITS.bodyBytes, max_batch: scorer.maxBatch, max_pending: settings.maxPending };
    return await startServer(
      {
        title: "recapkit rewards",
        routes: rewardRoutes(scorer),
        registry,
        maxBodyBytes: LIMITS.bodyBytes,
        about: () => ({ ...about, limits, pending: scorer.pending, ...spending?.about() }),
        release,
      },
      settings,
    );
  } catch (error) {
    await release();
    throw error;
  }
}

/** Rejects bad combinations of options before anything is opened or sent. */
export function checkRewardModels(settings: RewardModelSettings): void {
  const { model, judgeModel = model, baseUrl, judgeUrl, answerPrompt, summaryPrompt } = settings;
  if (!judgeModel && (judgeUrl || answerPrompt || summaryPrompt || baseUrl))
    throw new RecapkitError(
      "bad_option",
      "A server's address or a judge's prompt needs a model's name. Give --model or --judge-model.",
    );
  checkEmbedder(settings);
  checkClassifier(settings);
  for (const list of [baseUrl, judgeUrl])
    for (const url of list?.split(",") ?? []) resolveBaseUrl({ baseUrl: url.trim() });
  if (settings.maxCost !== undefined) for (const { name, price } of hostedModels(settings)) requirePrice(name, price);
}

/** Opens the models and graphs and scores one sample, so that a bad setting fails at start-up and not on every rollout. */
async function openServices(
  settings: RewardServerSettings,
  scorer: Scorer,
  models: StandaloneModels,
): Promise<{ services: ScoringServices; about: object }> {
  const { model, judgeModel = model, judgeUrl = settings.baseUrl, formatWeight, captionWeight, profile } = settings;
  const configured = createExtractor(settings);
  const extractor = needsGraphs(profile) ? configured : undefined;
  if (!extractor && settings.graphPrompt !== undefined)
    settings.onNotice?.(
      "--graph-prompt is unused: captions are checked as text, and only --profile saga extracts graphs.",
    );
  const ask = model ? await models.open(withZeroTemperature(settings)) : undefined;
  // On the same server, the extractor and the judge share one client, and so one limit on requests in flight.
  const isShared = judgeUrl === settings.baseUrl && !givenKey("judge", settings);
  const askJudge =
    judgeModel &&
    ((isShared && ask) || (await models.open(withZeroTemperature({ ...settings, ...judgeServer(settings) }))));
  const judge =
    judgeModel && askJudge
      ? modelJudge(judgeModel, askJudge, settings)
      : (await import("./judge/builtin-judge.js")).builtinJudge(scorer);

  const graphs =
    settings.graphs.length > 0 ? await readGraphs(settings.graphs, { ...settings, encoding: "utf-8" }) : undefined;
  if (graphs && [...graphs.keys()].every((id) => id === ""))
    throw new RecapkitError("bad_option", "--graphs holds no graph with a video_id.");
  const warning = extractor && describeMixedExtractors([...(graphs?.values() ?? [])], extractor);
  if (warning) settings.onNotice?.(warning);

  // Under `saga` only the built-in judge classifies, and rows of multiple choice never call it.
  const isClassifierNamed = Boolean(settings.classifier ?? settings.classifierUrl);
  const samples = samplesFor(graphs);
  // The scorer need not classify a text against its copy, so the classifier is asked directly.
  for (const text of !extractor || (!judgeModel && isClassifierNamed) ? samples : [])
    await scorer.classifier.classify([{ premise: text, hypothesis: text }], undefined, isEnglish(text));
  // This loads the language detector, which would otherwise hold up the first step.
  await otherLanguageShare(samples[0], samples);
  const sample = { caption: samples[0] };
  const builtIn = createExtractor({});
  const thresholds = await scorer.score(sample, sample, settings).then(
    () => scorer.embedder.thresholds(settings),
    (error) => {
      // A server that has reached its cost limit still starts, and reports the limit to each request.
      if (codeOf(error) !== AT_COST_LIMIT) throw error;
    },
  );
  return {
    services: {
      graphs,
      judge,
      formatWeight,
      captionWeight,
      extractor,
      extract: (caption, signal) => extractGraph(caption, extractor ?? builtIn, ask, signal),
      align: (reference, candidate, signal) => scorer.score(reference, candidate, { ...settings, signal }),
    },
    about: {
      profile,
      scorer_version: extractor ? null : SCORER_VERSION,
      extractor: extractor ? provenanceOf(extractor) : null,
      // The built-in judge classifies under either profile.
      classifier: extractor && judgeModel ? null : scorer.classifier.name,
      classifier_device: scorer.classifier.device ?? null,
      judge: judgeModel ?? "built-in",
      embedder: scorer.embedder.name,
      thresholds,
      graphs: graphs?.size ?? 0,
      format_weight: formatWeight,
      caption_weight: captionWeight,
    },
  };
}

/** The default classifier has one model for English and one for the rest. These texts load those that the graphs need. */
function samplesFor(graphs: ReferenceGraphs): string[] {
  const usable = [...(graphs?.values() ?? [])].slice(0, SAMPLED_GRAPHS).filter((graph) => !findFatalGraphFault(graph));
  const samples = usable.map((graph) => (isEnglish(textsOf({ graph }).join(" ")) ? SAMPLES.english : SAMPLES.other));
  return samples.length > 0 ? [...new Set(samples)] : [SAMPLES.english];
}
