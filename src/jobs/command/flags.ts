import { type Command, InvalidArgumentError, Option } from "commander";

/** Takes `1_000` and `1e3`, but not `1,000`, which may be a pair or a decimal. */
export function toNumber(text: string): number {
  const value = text.trim() === "" ? Number.NaN : Number(text.replaceAll("_", "").replace(/^\$/, ""));
  if (Number.isNaN(value)) throw new InvalidArgumentError("Write a number in digits, with no commas or units.");
  return value;
}

export function toJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('Write a JSON object, such as {"top_p": 0.9}.');
  }
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function addInputFlags(command: Command, split = "train, where a card names it"): Command {
  return command
    .optionsGroup("Input:")
    .option("--config <name>", "config of a dataset repository")
    .option("--split <name>", `split of a dataset repository (default: ${split})`)
    .option("--encoding <name>", "of text files with no byte-order mark (default: utf-8)");
}

export function addGeneralFlags(command: Command): Command {
  return command
    .optionsGroup("Options:")
    .option("--threads <n>", "cores for work that needs no model (default: all, up to 8)", toNumber)
    .option("--json", "print one JSON document");
}

const MODEL_GROUP = "Model (with none, nothing is sent and built-in methods run):";

interface ModelFlags {
  isJob?: boolean;
  hasEstimate?: boolean;
  /** The default, for the help. */
  temperature?: string;
  group?: string;
}

export function addModelFlags(
  command: Command,
  { isJob = true, hasEstimate = isJob, temperature = "the server's", group = MODEL_GROUP }: ModelFlags = {},
): Command {
  command.optionsGroup(group).option("--model <name>", "a model on any OpenAI-compatible server");
  addServerOfModelFlags(command, isJob ? "" : ", or several with commas")
    .option("--context-tokens <n>", "its context (default: 128000)", toNumber)
    .option("--max-output-tokens <n>", "fixed limit on a reply (default: 8192, raised if cut off)", toNumber)
    .option("--temperature <t>", `(default: ${temperature})`, toNumber)
    .option("--extra-body <json>", 'more request fields, such as {"reasoning_effort":"low"}', toJson);
  return addPaceFlags(command, { isJob, hasEstimate, timeout: isJob ? 600 : 120 });
}

export function addServerOfModelFlags(command: Command, orSeveral = ""): Command {
  return command
    .option("--base-url <url>", `its address${orSeveral} (default: $OPENAI_BASE_URL, else OpenAI)`)
    .option("--api-key <key>", "its key (default: $OPENAI_API_KEY, which keeps it out of ps)");
}

export function addPaceFlags(
  command: Command,
  { isJob = true, hasEstimate = isJob, timeout }: Pick<ModelFlags, "isJob" | "hasEstimate"> & { timeout: number },
): Command {
  command.optionsGroup("Cost and pace:");
  if (hasEstimate) {
    command
      .option("--estimate", "print the likely calls, tokens and cost, and send nothing")
      .option("--batch", "send the calls through OpenAI's Batch API: half price, in rounds of up to a day");
  }
  if (isJob) {
    command
      .option("--max-cost <usd>", "the most that the folder may spend, over all its runs", toNumber)
      .option("--same-model", "the server has the weights that gave the stored replies, though it has moved")
      .option(
        "--max-consecutive-failures <n>",
        "stop after so many failed rows in a row; 0 never (default: 20)",
        toNumber,
      );
  } else command.option("--cache <dir>", "keep every model reply in this folder (default: the latest, in memory)");
  command
    .option("--price <[model=]in,out[,cached]>", "dollars per million tokens (default: list prices)", collect)
    .option("--workers <n>", "most requests in flight (default: 16)", toNumber)
    .option("--rpm <n>", "requests per minute, for each model", toNumber)
    .option("--tpm <n>", "tokens per minute, for each model", toNumber)
    .option("--retries <n>", "further tries after a bad reply or server error (default: 3)", toNumber)
    .option("--timeout <seconds>", `wait for one reply (default: ${timeout})`, toNumber);
  return isJob ? addQueueFlags(command) : command;
}

export function addExtractorFlags(command: Command, isJob: boolean): Command {
  return addModelFlags(command, { isJob, temperature: "0, unless the server refuses it" })
    .optionsGroup(MODEL_GROUP)
    .option("--graph-prompt <file>", "your own extraction prompt; the reply may be lines or JSON");
}

export function addScorerFlags(command: Command): Command {
  return command
    .optionsGroup("Alignment:")
    .addOption(
      new Option("--profile <name>", "robust by default; saga is the published scorer").choices(["robust", "saga"]),
    )
    .option(
      "--embedder <name>",
      "a hub model or a folder, or its name at --embedder-url (default: a multilingual MiniLM)",
    )
    .option("--embedder-url <url>", "an OpenAI-compatible server to embed with")
    .option(
      "--embedder-key <key>",
      "its key (default: $RECAPKIT_EMBEDDER_KEY, else the model's key, on its server or OpenAI's only)",
    )
    .option("--thresholds <json>", 'in place of the embedder\'s own, such as {"actionFull":0.7}', toJson);
}

export const JUDGE_KEY_HELP =
  "its key (default: $RECAPKIT_JUDGE_KEY, else the model's key, on its server or OpenAI's only)";

export const ACCEPTED_ONLY_HELP = "keep only the rows accepted in recapkit view; rejected ones are always left out";

export const CLIPS_HELP = "the folder of VIDEO_ID.mp4 files (default: clips, in the input's folder)";

export const GRAPHS_HELP = "the clips' graphs; may be repeated (default: gt_graphs.json, in the input's folder)";

/** How a rollout is scored. The first flag joins the group that is open. */
export function addRewardModelFlags(command: Command): Command {
  command.option("--format-weight <x>", "the format's share of the outcome (default: 0.1)", toNumber);
  return addExtractorFlags(addScorerFlags(command), false)
    .optionsGroup("Judge, for open-ended answers and summaries:")
    .option("--judge-model <name>", "(default: --model)")
    .option("--judge-url <url>", "(default: --base-url)")
    .option("--judge-key <key>", JUDGE_KEY_HELP)
    .option("--answer-prompt <file>", "your own instructions for judging an answer")
    .option("--summary-prompt <file>", "your own instructions for grading a summary");
}

export function addQueueFlags(command: Command): Command {
  return command
    .optionsGroup("On many machines:")
    .option("--queue <url>", "run on the recapkit worker processes that watch this Redis; keys stay with them")
    .option("--worker-timeout <seconds>", "silence after which a worker's units go to others (default: 15)", toNumber);
}

/** What a site may need to let yt-dlp in. */
export function addAccessFlags(command: Command): Command {
  return command
    .optionsGroup("Downloading (with yt-dlp):")
    .option("--cookies <file>", "cookies in Netscape's format")
    .option("--cookies-from-browser <name>", "such as firefox or chrome")
    .option("--proxy <url>", "an HTTP or SOCKS proxy");
}

export function addDownloadFlags(command: Command): Command {
  return addAccessFlags(command)
    .option("--limit-rate <rate>", "bytes a second for each download, such as 5M")
    .option("--sleep <seconds>", "least pause between uploads (default: 5)", toNumber)
    .option("--max-wait <seconds>", "wait out a rate limit for this long, then stop (default: 3600)", toNumber);
}
