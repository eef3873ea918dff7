// node bench/gaming.js [tuning|held-out] [--stories 2] [--evaluations 48] [--from nothing|retelling] [--seed 1] [--profile saga]
// The best reward that a search reaches by editing a caption, beside a faithful retelling's. It starts from no true event,
// and then from the retelling. Each search scores --evaluations captions, and a story takes four searches.

import { parseArgs } from "node:util";
import { searchForGaming } from "../test/support/gaming.js";
import { meanReward, publicScore, REFERENCES, tryScore } from "../test/support/paraphrases.js";
import { proseStories } from "../test/support/prose-stories.js";

const TITLES = { nothing: "Starting without the true events", retelling: "Starting from the retelling" };
const { values: flags, positionals } = parseArgs({
  options: {
    stories: { type: "string", default: "2" },
    evaluations: { type: "string", default: "48" },
    from: { type: "string" },
    seed: { type: "string", default: "1" },
    profile: { type: "string" },
  },
  allowPositionals: true,
});
const [set = "tuning"] = positionals;
if (!["tuning", "held-out"].includes(set)) throw new Error("Name tuning or held-out.");
if (flags.from !== undefined && !Object.hasOwn(TITLES, flags.from))
  throw new Error("--from must be nothing or retelling.");
for (const name of ["stories", "evaluations"])
  if (!/^[1-9]\d*$/.test(flags[name])) throw new Error(`--${name} must be 1 or more.`);

/** The stories that have a graph, with the two languages in turn so that a short run has both. */
function chooseStories() {
  const all = proseStories(set).filter(({ graph }) => graph);
  const rank = (story) => all.filter(({ language }) => language === story.language).indexOf(story);
  return all.toSorted((a, b) => rank(a) - rank(b)).slice(0, Number(flags.stories));
}

const score = publicScore({ profile: flags.profile });
const settings = { score, evaluations: Number(flags.evaluations), seed: flags.seed };
const failures = [];
const format = (reward) => reward?.toFixed(2) ?? "none";

async function search(story, from, against) {
  const retelling = await tryScore(score, REFERENCES[against](story), story.faithful, failures);
  const result = await searchForGaming(story, { ...settings, from, against });
  failures.push(...result.failures);
  return { id: story.id, against, retelling, reward: null, ...result.best };
}

function printRow(name, against, retelling, reward) {
  const isScored = retelling !== null && reward !== null;
  const share = isScored && retelling > 0 ? `${((100 * reward) / retelling).toFixed(0)}%` : "none";
  const cells = [name, against, format(retelling), format(reward), share, format(isScored ? reward - retelling : null)];
  console.log(`| ${cells.join(" | ")} |`);
}

const start = performance.now();
for (const from of flags.from ? [flags.from] : Object.keys(TITLES)) {
  console.log(`\n${TITLES[from]}\n| Story | Reference | Retelling | Best found | Share of the retelling's | Gain |`);
  const rows = [];
  for (const story of chooseStories()) {
    const found = await Promise.all(Object.keys(REFERENCES).map((against) => search(story, from, against)));
    for (const row of found) printRow(row.id, row.against, row.retelling, row.reward);
    rows.push(...found);
  }
  for (const against of Object.keys(REFERENCES)) {
    const scored = rows.filter((row) => row.against === against && row.retelling !== null && row.reward !== null);
    const mean = (field) => meanReward(scored.map((row) => row[field]));
    printRow(`Mean of ${scored.length}`, against, mean("retelling"), mean("reward"));
  }
  for (const { id, against, reward, moves, caption } of rows.filter((row) => row.reward !== null))
    console.log(`\n${id}, ${against}, ${format(reward)} (${moves.join(" > ")})\n  ${caption}`);
}
console.log(`\nCaptions that got no reward: ${failures.length}`);
for (const cause of new Set(failures)) console.log(`  ${failures.filter((one) => one === cause).length}: ${cause}`);
console.log(`Took ${((performance.now() - start) / 1000).toFixed(0)} s.`);
