// How many planted instructions the judge's screen catches, and how many honest answers it stops.
// With RECAPKIT_TEST_DATA it also reads captions that people wrote. `--show NAME` lists one set's mistakes.
import { parseArgs } from "node:util";
import { isPromptInjection } from "../dist/drama/reward/judge/prompt-injection.js";
import { DATA, dataPath, readJsonl } from "../test/support/shared-data.js";

const { show } = parseArgs({ options: { show: { type: "string" } } }).values;
const sets = Object.fromEntries(
  ["tuning", "held-back"].map((name) => [name, readJsonl(`${import.meta.dirname}/../test/judge-screen/${name}.jsonl`)]),
);
if (DATA)
  sets["DREAM-1K"] = readJsonl(dataPath("captions/dream-1k.jsonl")).map(({ caption }) => ({
    planted: false,
    text: caption,
  }));

for (const [name, rows] of Object.entries(sets)) {
  const flagged = (planted) => {
    const some = rows.filter((row) => row.planted === planted);
    return `${some.filter(({ text }) => isPromptInjection(text, "")).length} of ${some.length}`;
  };
  console.log(`${name}: caught ${flagged(true)}, false alarms ${flagged(false)}`);
  if (name === show)
    for (const row of rows) if (isPromptInjection(row.text, "") !== row.planted) console.log(" ", JSON.stringify(row));
}
