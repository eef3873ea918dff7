export const PRESET_NAMES = ["aime", "math-500", "gpqa-diamond", "livecodebench"] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

/** A benchmark as the Memento paper ran it. */
export interface Preset {
  label: string;
  /** Samples for each problem. */
  samples: number;
  /** The number of problems in the benchmark, if that is fixed. */
  problems?: number;
  /** The config to read from a dataset repository that has several. */
  config?: string;
}

export const PRESETS: Record<PresetName, Preset> = {
  aime: { label: "AIME", samples: 64, problems: 30 },
  "math-500": { label: "MATH-500", samples: 2, problems: 500 },
  "gpqa-diamond": { label: "GPQA-Diamond", samples: 2, problems: 198, config: "gpqa_diamond" },
  livecodebench: { label: "LiveCodeBench", samples: 2 },
};

/** The paper's Qwen3-8B on AIME 2026. Peak is the KV cache's top size, and area its sum over steps, in GB × 1000 tokens. */
export const PUBLISHED = {
  bytes_per_token: 147_456,
  models: [
    { model: "Base", pass_at_1: 0.668, peak_gb: 2.41, area_gb_ktok: 25.3 },
    { model: "Same traces, no mementos", pass_at_1: 0.647, peak_gb: 2.59, area_gb_ktok: 28.3 },
    { model: "Memento SFT", pass_at_1: 0.573, peak_gb: 1.02, area_gb_ktok: 9.7 },
    { model: "Memento SFT, then RL", pass_at_1: 0.649, peak_gb: 1.45, area_gb_ktok: 14.9 },
  ],
};
