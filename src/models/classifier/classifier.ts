import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { memoizedAsync } from "../../support/memo.js";
import { resolveBaseUrl } from "../base-url.js";
import { Batcher, type Batching } from "../batcher.js";
import { createKeyResolver, type KeyResolver, type KeySettings } from "../keys.js";
import { hasNvidiaGpu } from "../onnx/runtime.js";
import { type Classify, DEFAULT_CLASSIFIER, type Inference, type TextPair } from "./classify.js";

export interface ClassifierSettings {
  classifier?: string;
  classifierUrl?: string;
  threads: number;
}

/** This process's credentials. A worker gives `classifierKeys`, so that a job cannot choose where its key goes. */
export type ClassifierAccess = HubOptions & KeySettings & { classifierKeys?: KeyResolver };

interface OpenModel {
  /** What a server calls its model. */
  name?: string;
  classify: Classify;
  close?(): Promise<void>;
}

const CACHE_BYTES = 2 ** 27;
/** Half-precision probabilities can sum to a little over 1. */
const ROUNDING = 0.01;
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

/** One entailment model, shared by all callers: their pairs are batched together, and a repeated pair is scored once. */
export class Classifier {
  private readonly batcher: Batcher<TextPair, Inference>;
  private readonly closing = new AbortController();
  private model: Promise<OpenModel> | undefined;

  private constructor(
    /** A served model that the user did not name has its address here, until the server has told its name. */
    public name: string,
    batching: Batching,
    load: (closed: AbortSignal) => Promise<OpenModel>,
  ) {
    const open = memoizedAsync(async () => {
      this.model = load(this.closing.signal);
      const model = await this.model;
      this.name = model.name ?? name;
      return model;
    });
    const classify: Classify = async (pairs) => {
      this.closing.signal.throwIfAborted();
      return (await open()).classify(pairs);
    };
    this.batcher = new Batcher({
      answer: (pairs) => checkedAnswers(classify, pairs),
      batching,
      keyOf: ({ premise, hypothesis }) => `${premise.length} ${premise}${hypothesis}`,
      cacheBytes: CACHE_BYTES,
      bytesOf: (_, key) => 2 * key.length + 200,
    });
  }

  static fromFunction(classify: Classify, name = "custom"): Classifier {
    return new Classifier(name, BATCHING.caller, async () => ({ classify }));
  }

  /** Opens a local or served model lazily: nothing is loaded or sent until a pair is asked. */
  static open({ classifier, classifierUrl, threads }: ClassifierSettings, access: ClassifierAccess): Classifier {
    // Validate the address now. With --queue, it would otherwise be written to Redis before it is first used.
    checkClassifier({ classifierUrl });
    if (!classifierUrl) {
      const name = classifier ?? DEFAULT_CLASSIFIER;
      return new Classifier(name, BATCHING.local, async () =>
        (await import("./local-classifier.js")).loadLocalClassifier(name, threads, access),
      );
    }
    const keys = access.classifierKeys ?? createKeyResolver("classifier", access);
    return new Classifier(classifier ?? classifierUrl, BATCHING.served, async (closed) =>
      (await import("./served-classifier.js")).openServedClassifier(classifier, classifierUrl, keys, closed),
    );
  }

  /** How many pairs the model has scored. */
  get classified(): number {
    return this.batcher.answered;
  }

  classify(pairs: readonly TextPair[], signal?: AbortSignal): Promise<Inference[]> {
    return this.batcher.get(pairs, signal);
  }

  /** Stops a local model's worker thread, or a served model's requests. */
  async close(): Promise<void> {
    this.closing.abort(new Error("it was closed"));
    await (await this.model?.catch(() => undefined))?.close?.();
  }
}

async function checkedAnswers(classify: Classify, pairs: TextPair[]): Promise<Inference[]> {
  try {
    const answers = await classify(pairs);
    if (answers?.length !== pairs.length)
      throw new Error(`it gave ${answers?.length} answers for ${pairs.length} pairs`);
    return Array.from(answers, (answer) => {
      const { entailment, contradiction } = answer ?? {};
      if (!isShare(entailment) || !isShare(contradiction) || entailment + contradiction > 1 + ROUNDING)
        throw new Error("an answer's entailment and contradiction are not probabilities that sum to at most 1");
      return { entailment, contradiction };
    });
  } catch (cause) {
    if (cause instanceof RecapkitError) throw cause;
    throw new RecapkitError("classifier_failed", `The classifier failed: ${messageOf(cause)}`, { cause });
  }
}

function isShare(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value <= 1;
}
