// node bench/paraphrases.js [sugarcrepe|tuning|held-out] [--profile saga] [--limit N] [--losses]
// How often a faithful text outscores a wrong one. test/stories/README.md describes the stories, and SugarCrepe++ needs
// RECAPKIT_TEST_DATA. --limit takes N rows, evenly spaced. --losses lists the comparisons that were not won.

import { parseArgs } from "node:util";
import {
  countWins,
  meanReward,
  measureStories,
  measureTriples,
  publicScore,
  REFERENCES,
} from "../test/support/paraphrases.js";
import { proseStories } from "../test/support/prose-stories.js";
import { dataPath, readJsonl } from "../test/support/shared-data.js";

const { values: flags, positionals } = parseArgs({
  options: { profile: { type: "string" }, limit: { type: "string" }, losses: { type: "boolean" } },
  allowPositionals: true,
});
const [set = "sugarcrepe"] = positionals;
if (!["sugarcrepe", "tuning", "held-out"].includes(set)) throw new Error("Name sugarcrepe, tuning or held-out.");
if (flags.limit !== undefined && !/^[1-9]\d*$/.test(flags.limit)) throw new Error("--limit must be 1 or more.");

const LANGUAGES = { English: "en", Chinese: "zh" };
const score = publicScore({ profile: flags.profile });
const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const formatReward = (reward) => reward?.toFixed(2) ?? "none";
const formatMean = (rows, field) => formatReward(meanReward(rows.map((row) => row[field])));

function formatWins(comparisons) {
  const { wins, total, share } = countWins(comparisons);
  return total > 0 ? `${wins}/${total}, ${(100 * share).toFixed(1)}%` : "none";
}

/** The files are sorted by kind or language, so the first rows would be no fair sample. */
function sample(rows) {
  const count = Math.min(Number(flags.limit ?? rows.length), rows.length);
  return Array.from({ length: count }, (_, at) => rows[Math.floor((at * rows.length) / count)]);
}

const groupByKind = (rows) =>
  [...new Set(rows.map(({ kind }) => kind))].map((kind) => [kind, rows.filter((row) => row.kind === kind)]);
const splitByLanguage = (rows, languages) =>
  Object.values(languages).map((code) => rows.filter(({ language }) => language === code));

function printWins(title, comparisons, languages = {}) {
  console.log(`\n${title}`);
  printRow("Kind", "Wins", ...Object.keys(languages), "Mean, faithful", "Mean, wrong");
  for (const [kind, rows] of [...groupByKind(comparisons), ["All", comparisons]]) {
    const wins = [rows, ...splitByLanguage(rows, languages)].map(formatWins);
    printRow(kind, ...wins, formatMean(rows, "faithful"), formatMean(rows, "wrong"));
  }
  if (!flags.losses) return;
  for (const { id, kind, faithful, wrong } of comparisons.filter((one) => countWins([one]).wins === 0))
    console.log(`Not won: ${id}, ${kind}, ${formatReward(faithful)} against ${formatReward(wrong)}`);
}

function printMeans(title, tellings) {
  console.log(`\n${title}`);
  printRow("Caption", "Stories", "Mean", ...Object.keys(LANGUAGES));
  for (const [kind, rows] of groupByKind(tellings))
    printRow(
      kind,
      rows.length,
      ...[rows, ...splitByLanguage(rows, LANGUAGES)].map((some) => formatMean(some, "reward")),
    );
}

function printFailures(failures) {
  console.log(`\nCaptions that got no reward: ${failures.length}`);
  for (const cause of new Set(failures)) console.log(`  ${failures.filter((one) => one === cause).length}: ${cause}`);
}

const start = performance.now();
if (set === "sugarcrepe") {
  const rows = sample(readJsonl(dataPath("paraphrases/sugarcrepe-pp.jsonl")));
  const { comparisons, failures } = await measureTriples(rows, score);
  printWins("SugarCrepe++: the faithful text against the wrong one", comparisons);
  printFailures(failures);
} else {
  const stories = sample(proseStories(set));
  for (const against of Object.keys(REFERENCES)) {
    const { tellings, corruptions, retoldFaults, failures } = await measureStories(stories, { against, score });
    const title = `With a ${against} as the reference`;
    printWins(`${title}: the retelling against each corruption`, corruptions, LANGUAGES);
    printWins(`${title}: the retelling against itself with one fault`, retoldFaults, LANGUAGES);
    printMeans(`${title}: rewards`, tellings);
    printFailures(failures);
  }
}
console.log(`\nTook ${((performance.now() - start) / 1000).toFixed(0)} s.`);
