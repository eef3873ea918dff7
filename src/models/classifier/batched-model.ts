import { messageOf, RecapkitError } from "../../support/errors.js";
import { memoizedAsync } from "../../support/memo.js";
import { Batcher, type Batching } from "../batcher.js";
import type { Classify, Inference, TextPair } from "./classify.js";

export interface OpenModel {
  /** What a server calls its model. */
  name?: string;
  /** Where a local model runs, such as "cpu" or "cuda". */
  device?: string;
  classify: Classify;
  close?(): Promise<void>;
}

const CACHE_BYTES = 2 ** 27;
/** Half-precision probabilities can sum to a little over 1. */
const ROUNDING = 0.01;

/** One model, loaded when first needed. All callers' pairs are batched together, and a repeated pair is scored once. */
export class BatchedModel {
  readonly batcher: Batcher<TextPair, Inference>;
  readonly open: () => Promise<OpenModel>;
  device: string | undefined;
  private readonly closing = new AbortController();
  private loading: Promise<OpenModel> | undefined;

  constructor(
    public name: string,
    batching: Batching,
    load: (closed: AbortSignal) => Promise<OpenModel>,
  ) {
    this.open = memoizedAsync(async () => {
      this.loading = load(this.closing.signal);
      const model = await this.loading;
      this.name = model.name ?? name;
      this.device = model.device;
      return model;
    });
    const classify: Classify = async (pairs) => {
      this.closing.signal.throwIfAborted();
      return (await this.open()).classify(pairs);
    };
    this.batcher = new Batcher({
      answer: (pairs) => checkedAnswers(classify, pairs),
      batching,
      keyOf: ({ premise, hypothesis }) => `${premise.length} ${premise}${hypothesis}`,
      cacheBytes: CACHE_BYTES,
      bytesOf: (_, key) => 2 * key.length + 200,
    });
  }

  async close(): Promise<void> {
    this.closing.abort(new Error("it was closed"));
    await (await this.loading?.catch(() => undefined))?.close?.();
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
