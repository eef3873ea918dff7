// Errors of the built-in judge of open-ended answers, with the default classifier, beside a match of the reference's text.
// It runs the tuning half of test/judge, or with --held-out the other. --errors lists the rows that the judge gets wrong.
import { parseArgs } from "node:util";
import { Classifier } from "../dist/models/classifier/classifier.js";
import { isAccepted, judgeCases } from "../test/support/judge-cases.js";

const { values: flags } = parseArgs({ options: { "held-out": { type: "boolean" }, errors: { type: "boolean" } } });
const cases = judgeCases(flags["held-out"] ? "held-out" : "tuning");
const classifier = Classifier.open({ threads: 1 }, {});
const bare = (text) => text.toLowerCase().replace(/[.。]$/, "");
const judges = {
  "Built-in judge": await Promise.all(cases.map((row) => isAccepted(row, classifier))),
  "The answer contains the reference": cases.map(({ answer, reference }) => bare(answer).includes(bare(reference))),
};
await classifier.close();

const COLUMNS = {
  All: () => true,
  English: ({ question }) => question.endsWith("?"),
  Chinese: ({ question }) => question.endsWith("？"),
  "Right answers": ({ correct }) => correct,
  "Wrong answers": ({ correct }) => !correct,
};
console.log(`| Agrees with the label | ${Object.keys(COLUMNS).join(" | ")} |\n|---|---|---|---|---|---|`);
for (const [name, verdicts] of Object.entries(judges)) {
  const cells = Object.values(COLUMNS).map((isIn) => {
    const agreed = cases.filter((row, at) => isIn(row) && verdicts[at] === row.correct);
    return `${agreed.length}/${cases.filter(isIn).length}`;
  });
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}
console.log(`\n${(classifier.classified / cases.length).toFixed(1)} pairs for each answer.`);
if (flags.errors)
  for (const [at, row] of cases.entries())
    if (judges["Built-in judge"][at] !== row.correct) console.log(JSON.stringify(row));
