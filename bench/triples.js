// node bench/triples.js [tuning|held-out] [EMBEDDER]
// How often a faithful rewrite outranks a corruption. test/triples/README.md describes the triples.

import { parseGraphReply } from "../dist/drama/graph/extract/parse-reply.js";
import { countTokens } from "../dist/models/tokenizer.js";
import { DATA, dataPath, readJsonl } from "../test/support/shared-data.js";
import { stories } from "../test/support/stories.js";
import { captionTriples, graphScores, ranking, retoldTriples, textScores, triples } from "../test/support/triples.js";

const [half = "held-out", embedder] = process.argv.slice(2);
const told = stories(half);
const all = triples(told);
const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;

function print(title, columns) {
  const [first] = Object.values(columns);
  const cells = ({ passed, triples, rewrite, corruption }) =>
    `${passed}/${triples} | ${rewrite.toFixed(2)}, ${corruption.toFixed(2)}`;
  console.log(
    `\n${title}\n| Kind | ${Object.keys(columns)
      .map((name) => `${name} | Mean scores`)
      .join(" | ")} |`,
  );
  for (const kind of Object.keys(first))
    console.log(
      `| ${kind} | ${Object.values(columns)
        .map((column) => cells(column[kind]))
        .join(" | ")} |`,
    );
  const total = (column, key) => Object.values(column).reduce((sum, kind) => sum + kind[key], 0);
  console.log(
    `| All | ${Object.values(columns)
      .map((column) => `${percent(total(column, "passed"), total(column, "triples"))} |`)
      .join(" | ")} |`,
  );
}

const byProfile = async (list) => ({
  robust: await ranking(list, graphScores({ embedder }), 0.05),
  saga: await ranking(list, graphScores({ embedder, profile: "saga" }), 0.05),
});
print("Graphs: the rewrite leads by 0.05", await byProfile(all));
print("The same, by language", await byProfile(all.map((triple) => ({ ...triple, kind: triple.language }))));
print("Graphs drawn apart: the faithful one leads by 0.05", await byProfile(retoldTriples(told, parseGraphReply)));

const byText = async (list) => ({ robust: await ranking(list, textScores({ embedder }), 0.0001) });
print("English texts: the rewrite leads", await byText(all.filter(({ language }) => language === "en")));
if (DATA)
  print(
    "Real captions: the retelling leads",
    await byText(captionTriples(told, readJsonl(dataPath("captions/dream-1k.jsonl")))),
  );

const replies = told.map(({ retelling_graph }) => retelling_graph);
const tokens = (write) => replies.reduce((sum, reply) => sum + countTokens(write(reply)), 0);
const lines = tokens((reply) => reply);
const asJson = (indent) => tokens((reply) => JSON.stringify(parseGraphReply(reply), null, indent));
const worst = Math.max(
  ...replies.map((reply) => countTokens(reply) / countTokens(JSON.stringify(parseGraphReply(reply)))),
);
console.log(
  `\nLines take ${percent(lines, asJson())} of the tokens of JSON without spaces (at worst ${percent(worst, 1)}), and ${percent(lines, asJson(2))} of indented JSON.`,
);
