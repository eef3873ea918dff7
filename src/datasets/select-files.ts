import picomatch from "picomatch";
import { parseDocument } from "yaml";
import { z } from "zod";
import { RecapkitError } from "../support/errors.js";
import { MAX_DEPTH } from "./tame-json.js";

export interface Selection {
  config?: string;
  split?: string;
  /** Taken instead of the default config where the dataset has it. */
  preferredConfig?: string;
  /** Taken, where the dataset has it, if no split is named. */
  preferredSplit?: string;
  /** Takes every data file, of any config and split. */
  allSplits?: boolean;
  /** Takes all the splits of one config. */
  everySplit?: boolean;
}

/** The viewer's decisions, which stand beside the data. */
export const REVIEW_FILE = "recapkit-review.jsonl";

const DATA_FILE = /\.(jsonl|ndjson|json|csv|tsv|parquet|arrow)(\.gz)?$/i;
const BOOKKEEPING = /(^|\/)(\.|__MACOSX\/|(dataset_infos?|dataset_dict|state|report)\.json$|failures\.jsonl$)/;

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
  return DATA_FILE.test(path) && !BOOKKEEPING.test(path) && !path.endsWith(REVIEW_FILE);
}

/** `part-2` comes before `part-10`. */
export const byName: (a: string, b: string) => number = new Intl.Collator("en", { numeric: true }).compare;

/** Picks a repository's data files: those that its card names for one config and split, else all of them. */
export function selectFiles(name: string, paths: string[], readme: string | undefined, choice: Selection): string[] {
  const files = paths.filter(isDataFile).sort(byName);
  if (choice.allSplits) return files;
  const configs = readConfigs(readme);
  const ofSplit = (all: string[]): string[] => (choice.everySplit ? all : filesOfSplit(name, all, choice));
  if (!configs) return ofSplit(filesUnder(files, choice.config));

  const config = pickConfig(name, configs, choice);
  const inFolder = filesUnder(files, config.data_dir);
  if (!config.data_files) return ofSplit(inFolder);
  const splits = config.data_files;
  const preferred = splits.find((entry) => entry.split === choice.preferredSplit)?.split;
  const wanted = choice.split ?? preferred ?? (splits.length === 1 ? splits[0].split : "train");
  const chosen = splits.filter((entry) => choice.everySplit || entry.split === wanted);
  if (chosen.length === 0)
    throw noSuch(
      name,
      "split",
      wanted,
      splits.map((entry) => entry.split),
    );
  const prefix = config.data_dir ? `${config.data_dir.replace(/\/$/, "")}/` : "";
  const ofEach = chosen.flatMap((split) => {
    const matches = picomatch(split.path.map((pattern) => prefix + pattern.replace(/^\.\/(?=.)/, "")));
    return inFolder.filter((path) => matches(path));
  });
  return [...new Set(ofEach)];
}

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
    // Keys that are themselves maps are turned into text at each level, which takes minutes.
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

function pickConfig(name: string, configs: Config[], { config, preferredConfig }: Selection): Config {
  const named = (wanted?: string): Config | undefined => configs.find((entry) => entry.config_name === wanted);
  const only = configs.length === 1 ? configs[0] : undefined;
  const picked = config
    ? named(config)
    : (named(preferredConfig) ?? configs.find((entry) => entry.default) ?? named("default") ?? only);
  if (picked) return picked;
  throw noSuch(
    name,
    "config",
    config ?? "default",
    configs.map((entry) => entry.config_name),
  );
}

function filesUnder(files: string[], folder: string | undefined): string[] {
  const prefix = `${folder?.replace(/^\.\/|\/$/g, "")}/`;
  return folder === undefined || folder === "default" ? files : files.filter((path) => path.startsWith(prefix));
}

/** With no card, the hub tells splits by a word in the path. Test rows must not slip into training data. */
function filesOfSplit(name: string, files: string[], { split, preferredSplit }: Selection): string[] {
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
