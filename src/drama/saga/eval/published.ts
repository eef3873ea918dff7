import { round } from "../../../support/numbers.js";

/** The settings of SAGA's evaluation. */
export const PAPER = {
  samples: 3,
  summarySamples: 1,
  maxTokens: 2048,
  /** Used with several samples. With one, the checkpoint's own defaults apply. */
  sampling: { question: { temperature: 1, top_p: 0.95 }, summary: { temperature: 0.7, top_p: 0.8 } },
  questions: 2075,
  judges: /gpt-5-mini|deepseek.?v3\.2/i,
} as const;

/** The SAGA paper's results: pass@k on multiple-choice (`mc`) and open-ended (`oe`) questions, and two judges' grades. */
export interface Published {
  model: string;
  mc_at_1: number;
  mc_at_3?: number;
  oe_at_1: number;
  oe_at_3?: number;
  summary_deepseek: number;
  summary_gpt?: number;
}

/** `mc` and `oe` are [pass@1, pass@3] in percent, and `summary` is [DeepSeek, GPT] out of 10. The second may be absent. */
function row(model: string, mc: number[], oe: number[], summary: number[]): Published {
  const [[mc_at_1, mc_at_3], [oe_at_1, oe_at_3]] = [mc, oe].map((figures) =>
    figures.map((figure) => round(figure / 100, 3)),
  );
  return { model, mc_at_1, mc_at_3, oe_at_1, oe_at_3, summary_deepseek: summary[0], summary_gpt: summary[1] };
}

export const PUBLISHED: Published[] = [
  row("Qwen3-VL-8B", [56.5, 67.2], [33.3, 47.2], [4.18, 4.81]),
  row("Qwen3-VL-32B", [66.5], [38.6], [4.93]),
  row("Qwen3-VL-8B with SAGA", [69.3, 78.7], [40, 56.3], [5.74, 6.41]),
  row("GPT-5", [83.7], [60], [7.54]),
  row("Gemini-3-Flash", [85.3], [56], [6.21]),
];
