import { Counter, Histogram, type Registry } from "prom-client";
import { addCounter, addGauge } from "../../../http/metrics.js";
import type { Completion } from "../completion.js";
import type { Engine, EngineLoad } from "../engine.js";

const POWERS_OF_TWO = Array.from({ length: 10 }, (_, step) => 256 * 2 ** step);

export type DecodeMetrics = ReturnType<typeof addDecodeMetrics>;

/** Registers the Prometheus metrics of `memento serve`, and returns the functions that update them. */
export function addDecodeMetrics(registry: Registry, engine: Engine) {
  // A scrape reads every metric at once, and they share one answer from the engine.
  let reading: Promise<EngineLoad> | undefined;
  const read = (key: keyof EngineLoad) => async (): Promise<number> => {
    reading ??= engine.load().finally(() => {
      reading = undefined;
    });
    return (await reading)[key];
  };
  const sequences = addCounter(registry, "sequences", "Sequences that have ended.", "ended_by");
  const generated = addCounter(registry, "generated_tokens", "Tokens generated.");
  const evictedBlocks = addCounter(
    registry,
    "evicted_blocks",
    "Blocks evicted from finished sequences, prompts included.",
  );
  const evictedTokens = addCounter(registry, "evicted_tokens", "Tokens of the evicted blocks.");
  const peaks = new Histogram({
    name: "recapkit_sequence_peak_tokens",
    help: "The most that a finished sequence held of the cache.",
    buckets: POWERS_OF_TWO,
    registers: [registry],
  });
  addGauge(registry, "cache_tokens", "The size of the cache.", () => engine.cacheTokens);
  addGauge(registry, "cache_tokens_used", "Cells that running sequences hold.", read("cells"));
  addGauge(registry, "sequences_running", "Sequences being decoded.", read("running"));
  addGauge(registry, "sequences_waiting", "Sequences that wait for room.", read("waiting"));
  addGauge(registry, "swapped_bytes", "Memory that preempted sequences hold.", read("swappedBytes"));
  const total = (name: string, help: string, key: keyof EngineLoad): void => {
    const metric: Counter = new Counter({
      name: `recapkit_${name}_total`,
      help,
      registers: [registry],
      async collect() {
        const count = await read(key)();
        metric.reset();
        metric.inc(count);
      },
    });
  };
  total("prompt_tokens", "Prompt tokens, for each sequence.", "promptTokens");
  total("shared_prompt_tokens", "Prompt tokens that another sequence had computed.", "sharedTokens");
  total("preemptions_swapped", "Sequences moved out of a full cache, and kept in memory.", "swapped");
  total("preemptions_recomputed", "Sequences dropped from a full cache, to be computed again.", "recomputed");
  return {
    countToken: () => generated.inc(),
    countEnd(completion: Completion): void {
      const { reason, peak } = completion;
      evictedBlocks.inc(completion.evictedBlocks);
      evictedTokens.inc(completion.evictedTokens);
      sequences.inc({ ended_by: reason });
      peaks.observe(peak);
    },
    countUnfinished: (reason: "cancelled" | "failed") => sequences.inc({ ended_by: reason }),
  };
}
