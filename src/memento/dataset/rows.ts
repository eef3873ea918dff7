import type { Columns } from "../../datasets/columns.js";
import type { Row } from "../../datasets/rows.js";
import { formatResponse } from "../format.js";
import type { ModelConfig } from "../summarise/model/config.js";
import type { Trace } from "../traces/trace.js";
import type { BuiltTrace } from "./map-trace.js";

/** The columns of the default config of Microsoft's OpenMementos dataset. The `full` config adds to them. */
export const DEFAULT_COLUMNS: Columns = {
  problem: "string",
  response: "string",
  domain: "string",
  source: "string",
  difficulty: "int64",
};

export const FULL_COLUMNS: Columns = {
  ...DEFAULT_COLUMNS,
  sentences: { list: "string" },
  blocks: { list: { list: "int64" } },
  block_summaries: { list: "string" },
  id: "string",
  boundary_scores: { list: "float64" },
  scorer: "string",
  compressor: "string",
  judge: "string",
  answered_by: { list: "int64" },
  judged_blocks: { list: "int64" },
  judge_scores: { list: "float64" },
  // The judge's mark for each criterion of its rubric.
  judge_marks: { list: { list: "float64" } },
  judge_feedback: { list: "string" },
  rewrites: { list: "int64" },
  missing_facts: { list: { list: "string" } },
  invented_numbers: { list: { list: "string" } },
};

export type Methods = ReturnType<typeof describeMethods>;

/** For each stage, the name of the model or the built-in method that ran it. */
export function describeMethods(modelConfig: ModelConfig | undefined) {
  return {
    scorer: modelConfig?.models.score ?? "built-in",
    compressor: modelConfig?.models.compress ?? "built-in extractive",
    judge: modelConfig && modelConfig.judge !== "none" ? modelConfig.models.judge : null,
    rewriter: modelConfig?.models.rewrite ?? null,
  };
}

/** Makes a trace's row for each of the two configs. `servers` identify the model servers used, as in `report.json`. */
export function toDatasetRows(
  id: string,
  trace: Trace,
  built: BuiltTrace,
  methods: Methods,
  servers: number[],
): { data: Row; full: Row } {
  const { problem, thinking, answer, domain, source, difficulty } = trace;
  let offset = 0;
  const sentences = built.sentenceLengths.map((length) => {
    offset += length;
    return thinking.slice(offset - length, offset);
  });
  const blocks = built.blocks.map(({ range: [first, last], summary }) => ({
    text: sentences.slice(first, last + 1).join(""),
    summary,
  }));
  // The judge's columns list only judged blocks, so they hold no nulls and can be averaged as they stand.
  const verdicts = built.blocks.flatMap(({ verdict }, block) => (verdict ? [{ block, ...verdict }] : []));

  const data = { problem, response: formatResponse({ blocks, answer }), domain, source, difficulty };
  return {
    data,
    full: {
      ...data,
      sentences,
      blocks: built.blocks.map(({ range }) => range),
      block_summaries: blocks.map(({ summary }) => summary),
      id,
      boundary_scores: built.scores,
      scorer: methods.scorer,
      compressor: methods.compressor,
      judge: methods.judge,
      answered_by: servers,
      judged_blocks: verdicts.map(({ block }) => block),
      judge_scores: verdicts.map(({ score }) => score),
      judge_marks: verdicts.map(({ marks }) => marks),
      judge_feedback: verdicts.map(({ feedback }) => feedback),
      rewrites: built.blocks.map(({ rewrites }) => rewrites),
      missing_facts: built.blocks.map(({ missing }) => missing),
      invented_numbers: built.blocks.map(({ invented }) => invented),
    },
  };
}
