import { type Command, Option } from "commander";
import { addResultFlags, describeEvaluation } from "../../evaluation/eval-output.js";
import {
  addGeneralFlags,
  addInputFlags,
  addPaceFlags,
  addScorerFlags,
  addServerOfModelFlags,
  CLIPS_HELP,
  collect,
  GRAPHS_HELP,
  JUDGE_KEY_HELP,
  toJson,
  toNumber,
} from "../../jobs/command/flags.js";
import { describeEstimate, withStopNotice } from "../../jobs/command/long-job.js";
import { runCommand } from "../../jobs/command/run-command.js";
import type { DramaEvalOptions } from "./options.js";

type Flags = Omit<DramaEvalOptions, "input"> & { json?: boolean; estimate?: boolean };

export function dramaEvalCommand(parent: Command): void {
  const command = parent
    .command("eval")
    .summary("measure a vision model on video questions and summaries")
    .description(
      "Measure MC@k, OE@k, the summary grade and the graph reward, with error bars. With no --model, saved predictions are scored. The same command again resumes, and retries failed samples.",
    )
    .argument("<INPUT...>", "annotations in M-Drama's layout, or else SAGA's prediction files");
  addResultFlags(command, "questions", "1, 3 and --samples");
  addInputFlags(command, "test")
    .option("--clips <dir>", CLIPS_HELP)
    .option("--predictions <path>", "score SAGA's prediction file, or an earlier evaluation; may be repeated", collect)
    .option("--only <types>", "any of mc, oe and summary, with commas (default: all)")
    .optionsGroup("Model (with none, saved predictions are scored):")
    .option("--model <name>", "a vision model on any OpenAI-compatible server");
  addServerOfModelFlags(command)
    .option("--blind", "send no video, to see how much is guesswork")
    .addOption(new Option("--frames-as <form>", "video for vLLM by default, else images").choices(["video", "images"]))
    .option("--max-frames <n>", "most frames of a clip (default: 192)", toNumber)
    .option("--samples <n>", "for each question (default: 3)", toNumber)
    .option("--summary-samples <n>", "for each summary (default: 1)", toNumber)
    .option("--max-tokens <n>", "most tokens in a response (default: 2048)", toNumber)
    .option("--temperature <t>", "(default: the paper's with several samples, else the server's)", toNumber)
    .option("--top-p <p>", "(default: likewise)", toNumber)
    .option("--seed <n>", "from which each sample's seed comes (default: 0)", toNumber)
    .option("--system-prompt <file>", "instructions in place of ours")
    .option("--summary-request <text>", "the words that ask for a summary")
    .option("--extra-body <json>", 'more request fields; a null leaves one out, as in {"seed":null}', toJson)
    .optionsGroup("Judge (with none, the built-in one compares embeddings):")
    .option("--judge-model <name>", "marks open answers and summaries, such as gpt-5.4-mini")
    .option("--judge-url <url>", "its address (default: --base-url)")
    .option("--judge-key <key>", JUDGE_KEY_HELP)
    .option("--judge-extra-body <json>", "more fields for its requests", toJson)
    .option("--answer-prompt <file>", "its instructions for open answers, such as your copy of the paper's")
    .option("--summary-prompt <file>", "the same for summaries")
    .optionsGroup("Graph reward:")
    .option("--graphs <file>", GRAPHS_HELP, collect)
    .option("--graph-model <name>", "reads captions into graphs, on the judge's server (default: built-in)")
    .option("--graph-prompt <file>", "your own prompt for that")
    .option("--no-graph-reward", "leave it out");
  addGeneralFlags(addPaceFlags(addScorerFlags(command), { timeout: 600 })).action(
    (input: string[], { json, estimate, ...flags }: Flags) =>
      runCommand(json, async (hooks) => {
        const { estimateDramaEval, evaluateDrama } = await import("./evaluate-drama.js");
        const { dramaPage } = await import("./page.js");
        const options = { ...flags, ...hooks, input };
        if (estimate) return describeEstimate(await estimateDramaEval(options), "prompts", "clip");
        const report = await withStopNotice(evaluateDrama(options), hooks, flags.out, "sample");
        const outcome = describeEvaluation(report, dramaPage(report), flags.out);
        return { ...outcome, hasFaults: outcome.hasFaults || Object.keys(report.graph_failures).length > 0 };
      }),
  );
}
