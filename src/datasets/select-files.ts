import picomatch from "picomatch";
import { parseDocument } from "yaml";
import { z } from "zod";
import { RecapkitError } from "../support/errors.js";
import { MAX_DEPTH } from "./sanitize-json.js";

/** Which config and split of a Hugging Face dataset to read. */
export interface FileSelection {
  config?: string;
  split?: string;
  /** Replaces the default config, if the dataset has it. */
  preferredConfig?: string;
  /** Replaces the default split, if the dataset has it. */
  preferredSplit?: string;
  /** Selects every data file, of every config and split. */
  allConfigsAndSplits?: boolean;
  /** Selects every split, but of one config only. */
  allSplitsOfConfig?: boolean;
}

/** The log of review decisions, which the viewer writes beside the data. */
export const REVIEW_FILE = "recapkit-review.jsonl";

const DATA_FILE = /\.(jsonl|ndjson|json|csv|tsv|parquet|arrow)(\.gz)?$/i;
const METADATA_FILE = /(^|\/)(\.|__MACOSX\/|(dataset_infos?|dataset_dict|state|report)\.json$|failures\.jsonl$)/;

const glob = z.string().min(1).max(500);
const patterns = z.union([glob.transform((pattern) => [pattern]), z.array(glob)]);
const dataFiles = z.union([
  patterns.transform((path) => [{ split: "train", path }]),
  z.array(z.object({ split: z.string(), path: patterns })),
]);
const card = z.object({
  configs: z
    .array(
      z.object({
        config_name: z.coerce.string(),
        default: z.boolean().optional(),
        data_dir: z.string().max(500).optional(),
        data_files: dataFiles.optional(),
      }),
    )
    .min(1),
});
type Config = z.infer<typeof card>["configs"][number];

export function isDataFile(path: string): boolean {
  return DATA_FILE.test(path) && !METADATA_FILE.test(path) && !path.endsWith(REVIEW_FILE);
}

/** Compares names with numbers by value, so that `part-2` comes before `part-10`. */
export const naturalOrder: (a: string, b: string) => number = new Intl.Collator("en", { numeric: true }).compare;

/** Picks a dataset's data files: those that its card lists for one config and split, or all if it has no card. */
export function selectFiles(
  name: string,
  paths: string[],
  readme: string | undefined,
  choice: FileSelection,
): string[] {
  const files = paths.filter(isDataFile).sort(naturalOrder);
  if (choice.allConfigsAndSplits) return files;
  const configs = readConfigs(readme);
  const ofSplit = (all: string[]): string[] => (choice.allSplitsOfConfig ? all : filesOfSplit(name, all, choice));
  if (!configs) return ofSplit(filesUnder(files, choice.config));

  const config = pickConfig(name, configs, choice);
  const inFolder = filesUnder(files, config.data_dir);
  if (!config.data_files) return ofSplit(inFolder);
  const splits = config.data_files;
  const splitNames = splits.map((entry) => entry.split);
  const preferred = splitNames.find((split) => split === choice.preferredSplit);
  const wanted = choice.split ?? preferred ?? (splits.length === 1 ? splitNames[0] : "train");
  const chosen = splits.filter((entry) => choice.allSplitsOfConfig || entry.split === wanted);
  if (chosen.length === 0) throw noSuch(name, "split", wanted, splitNames);
  const prefix = config.data_dir ? `${config.data_dir.replace(/\/$/, "")}/` : "";
  const matching = chosen.flatMap((split) => {
    const matches = picomatch(split.path.map((pattern) => prefix + pattern.replace(/^\.\/(?=.)/, "")));
    return inFolder.filter((path) => matches(path));
  });
  return [...new Set(matching)];
}

/** Parses the configs in a dataset card's YAML front matter. It returns undefined if there are no valid ones. */
export function readConfigs(readme: string | undefined): Config[] | undefined {
  const frontMatter = /^\uFEFF?---\r?\n([\s\S]*?)\r?\n---/.exec(readme ?? "")?.[1];
  if (nestsTooDeeply(frontMatter ?? "")) return undefined;
  try {
    const yaml = parseDocument(frontMatter ?? "", {
      logLevel: "silent",
      uniqueKeys: false,
      prettyErrors: false,
      stringKeys: true,
    });
    // `toJS` stringifies a key that is itself a map at every level of nesting, which can take minutes.
    if (yaml.errors.some(({ code }) => code === "NON_STRING_KEY")) return undefined;
    return card.safeParse(yaml.toJS()).data?.configs;
  } catch {
    // Even when silent, the parser throws on a broken alias and on deep nesting.
    return undefined;
  }
}

/** The YAML parser takes quadratic time in the depth of brackets. */
function nestsTooDeeply(yaml: string): boolean {
  let depth = 0;
  for (const [bracket] of yaml.matchAll(/[[\]{}]/g)) {
    depth = Math.max(0, depth + ("[{".includes(bracket) ? 1 : -1));
    if (depth > MAX_DEPTH) return true;
  }
  return false;
}

function pickConfig(name: string, configs: Config[], { config, preferredConfig }: FileSelection): Config {
  const named = (wanted?: string): Config | undefined => configs.find((entry) => entry.config_name === wanted);
  const only = configs.length === 1 ? configs[0] : undefined;
  const picked = config
    ? named(config)
    : (named(preferredConfig) ?? configs.find((entry) => entry.default) ?? named("default") ?? only);
  if (picked) return picked;
  const configNames = configs.map((entry) => entry.config_name);
  throw noSuch(name, "config", config ?? "default", configNames);
}

function filesUnder(files: string[], folder: string | undefined): string[] {
  const prefix = `${folder?.replace(/^\.\/|\/$/g, "")}/`;
  return folder === undefined || folder === "default" ? files : files.filter((path) => path.startsWith(prefix));
}

/** Finds a split by a word in the path, as the hub does. It refuses to mix splits, which would train on test rows. */
function filesOfSplit(name: string, files: string[], { split, preferredSplit }: FileSelection): string[] {
  const named = (word: string): string[] => files.filter((path) => path.split(/[-._ /\d]+/).includes(word));
  if (split) return named(split);
  const present = ["train", "validation", "test"].filter((word) => named(word).length > 0);
  if (present.length < 2) return files;
  if (preferredSplit && present.includes(preferredSplit)) return named(preferredSplit);
  const remedy = "Choose one with --split, or name the files.";
  throw new RecapkitError("ambiguous_input", `${name} holds several splits: ${present.join(", ")}. ${remedy}`);
}

function noSuch(name: string, kind: string, wanted: string, present: string[]): RecapkitError {
  const message = `${name} has no ${kind} "${wanted}". Choose one with --${kind}: ${present.join(", ")}.`;
  return new RecapkitError("input_not_found", message);
}
