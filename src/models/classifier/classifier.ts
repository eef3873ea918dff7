import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { RecapkitError } from "../../support/errors.js";
import { resolveBaseUrl } from "../base-url.js";
import { createKeyResolver, type KeyResolver, type KeySettings } from "../keys.js";
import { hasNvidiaGpu } from "../onnx/native-runtime.js";
import { BatchedModel } from "./batched-model.js";
import {
  type Classify,
  DEFAULT_CLASSIFIER,
  DEFAULT_CLASSIFIERS,
  DEFAULT_ENGLISH_CLASSIFIER,
  type Inference,
  type TextPair,
} from "./classify.js";

export interface ClassifierSettings {
  classifier?: string;
  classifierUrl?: string;
  threads: number;
}

/** This process's credentials. A worker gives `classifierKeys`, so that a job cannot choose where its key goes. */
export type ClassifierAccess = HubOptions & KeySettings & { classifierKeys?: KeyResolver };

const BATCHING = {
  local: { size: hasNvidiaGpu() ? 512 : 64, calls: 2 },
  served: { size: 32, calls: 8 },
  caller: { size: 256, calls: 4 },
};

export function checkClassifier({ classifierUrl }: Pick<ClassifierSettings, "classifierUrl">): void {
  if (classifierUrl === undefined) return;
  try {
    resolveBaseUrl({ baseUrl: classifierUrl });
  } catch {
    const message = "--classifier-url must look like http://localhost:8000, with no password or query.";
    throw new RecapkitError("bad_option", message);
  }
}

/** The entailment classifier that all callers share. It is one model, or by default one for English and one for the rest. */
export class Classifier {
  private readonly models: BatchedModel[];

  private constructor(
    private readonly general: BatchedModel,
    private readonly english = general,
    private readonly isServed = false,
  ) {
    this.models = [...new Set([general, english])];
  }

  static fromFunction(classify: Classify, name = "custom"): Classifier {
    return new Classifier(new BatchedModel(name, BATCHING.caller, async () => ({ classify })));
  }

  /** Opens lazily: a model is downloaded, loaded or called only once a pair is asked of it. */
  static open({ classifier, classifierUrl, threads }: ClassifierSettings, access: ClassifierAccess): Classifier {
    // Validate the address now. With --queue, it would otherwise be written to Redis before it is first used.
    checkClassifier({ classifierUrl });
    if (classifierUrl) {
      const keys = access.classifierKeys ?? createKeyResolver("classifier", access);
      const served = new BatchedModel(classifier ?? classifierUrl, BATCHING.served, async (closed) =>
        (await import("./served-classifier.js")).openServedClassifier(classifier, classifierUrl, keys, closed),
      );
      return new Classifier(served, served, true);
    }
    const local = (name: string): BatchedModel =>
      new BatchedModel(name, BATCHING.local, async () =>
        (await import("./local-classifier.js")).loadLocalClassifier(name, threads, access),
      );
    if (classifier) return new Classifier(local(classifier));
    return new Classifier(local(DEFAULT_CLASSIFIER), local(DEFAULT_ENGLISH_CLASSIFIER));
  }

  /** A served model has the name that the user gave, or its address, until the server has been asked. */
  get name(): string {
    return this.models.length > 1 ? DEFAULT_CLASSIFIERS : this.general.name;
  }

  /**
   * The name, once it is certain. It asks a server, but loads no local model. With `isEnglish`, it names only the model
   * that reads such text.
   */
  async identify(isEnglish?: boolean): Promise<string> {
    if (this.isServed) await this.general.open();
    return isEnglish === undefined ? this.name : this.modelFor(isEnglish).name;
  }

  /** "served", or where a local model runs once it has loaded, such as "cpu" or "cuda". */
  get device(): string | undefined {
    return this.isServed ? "served" : (this.english.device ?? this.general.device);
  }

  /** How many pairs the models have scored. */
  get classified(): number {
    return this.models.reduce((total, { batcher }) => total + batcher.answered, 0);
  }

  /** `isEnglish` says that all the pairs are in English. */
  classify(pairs: readonly TextPair[], signal?: AbortSignal, isEnglish = false): Promise<Inference[]> {
    return this.modelFor(isEnglish).batcher.get(pairs, signal);
  }

  /** Stops the local models' worker threads, or a served model's requests. */
  async close(): Promise<void> {
    await Promise.all(this.models.map((model) => model.close()));
  }

  private modelFor(isEnglish: boolean): BatchedModel {
    return isEnglish ? this.english : this.general;
  }
}
