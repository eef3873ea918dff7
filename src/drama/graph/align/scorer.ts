import { Classifier } from "../../../models/classifier/classifier.js";
import type { SagaAligner } from "../../saga/scorer/aligner.js";
import { createExtractor, extractGraph } from "../extract/extract-graph.js";
import type { SceneGraph } from "../schema.js";
import type { Alignment, GraphOrCaption, ProfileName } from "./alignment.js";
import { Embedder, type EmbedderAccess } from "./embedder.js";
import type { ScorerSettings } from "./scorer-options.js";

export type Extract = (caption: string) => Promise<Required<SceneGraph>>;

export interface ScoreSettings extends Pick<ScorerSettings, "profile" | "thresholds"> {
  /** Turns a caption into a graph for the `saga` profile. The built-in extractor by default. */
  extract?: Extract;
  signal?: AbortSignal;
  /** Told whether the classifier reads the two texts as English, which decides its model. */
  onClassify?(isEnglish: boolean): void;
}

/** Whether a profile reads only graphs, so that captions go through an extractor. The default one reads text as it is. */
export function needsGraphs(profile: ProfileName): boolean {
  return profile === "saga";
}

/** Scores captions and graphs by either profile. It holds the two models, which load when they are first needed. */
export class Scorer {
  private saga: SagaAligner | undefined;

  constructor(
    readonly embedder: Embedder,
    readonly classifier: Classifier,
  ) {}

  static open(settings: ScorerSettings, access: EmbedderAccess): Scorer {
    return new Scorer(Embedder.open(settings, access), Classifier.open(settings, access));
  }

  /** Rejects, and never gives 0, if a graph is malformed, the reference is empty or a model fails. */
  async score(reference: GraphOrCaption, candidate: GraphOrCaption, settings: ScoreSettings): Promise<Alignment> {
    const thresholds = await this.embedder.thresholds(settings);
    if (!needsGraphs(settings.profile)) {
      const { scoreByEntailment } = await import("./entailment/score.js");
      return scoreByEntailment(reference, candidate, {
        thresholds,
        embed: (texts) => this.embedder.vectors.get(texts, settings.signal),
        classify: (pairs, isEnglish) => {
          settings.onClassify?.(isEnglish);
          return this.classifier.classify(pairs, settings.signal, isEnglish);
        },
      });
    }
    const { extract = (caption) => extractGraph(caption, createExtractor({})) } = settings;
    const [referenceGraph, candidateGraph] = await Promise.all(
      [reference, candidate].map((side) => ("graph" in side ? side.graph : extract(side.caption))),
    );
    const { SagaAligner } = await import("../../saga/scorer/aligner.js");
    this.saga ??= new SagaAligner(this.embedder.vectors);
    return this.saga.align(referenceGraph, candidateGraph, thresholds);
  }

  async close(): Promise<void> {
    await Promise.all([this.embedder.close(), this.classifier.close()]);
  }
}
