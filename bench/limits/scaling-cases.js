// Each case has a name, the usual size, its unit, and a function that prepares an input and gives the work to time.
// `turn` differs at each call, so that no cache holds the result.
// Work that cannot be linear also has the largest size that a limit lets through, which is timed too.
// For `segment` that is the sentences in a trace of 4,000,000 characters.

import { outlineCaption } from "../../dist/drama/graph/extract/outline-caption.js";
import { splitCaption } from "../../dist/drama/graph/language/sentences.js";
import { majorityAtK } from "../../dist/evaluation/statistics/pass-at-k.js";
import * as recapkit from "../../dist/index.js";
import { annotation } from "../../test/support/annotations.js";
import { dramaOfSize, embedByWords } from "../../test/support/graphs.js";
import { scriptedClassify } from "../../test/support/scripted-classifier.js";
import { rollout } from "../../test/support/scripted-drama.js";
import { extractThinking, realTraces } from "../../test/support/shared-data.js";
import { seededRandom } from "../../test/support/toy-model.js";
import { hashedScorer } from "../fuzz/hashed-models.js";
import { times } from "./inputs.js";

const PROSE = realTraces()
  .map(extractThinking)
  .join("\n\n")
  .replace(/<\/?think>/g, "");
const prose = (chars, turn) => PROSE.substr((turn * 100_003) % (PROSE.length - chars), chars).toWellFormed();
const caption = (events, turn) =>
  dramaOfSize(Math.ceil(events / 0.7) + 1, turn)
    .nodes.flatMap((node) => node.semantic_context ?? [])
    .slice(0, events)
    .join(" ")
    .concat(` A guard counts ${turn} coins.`);

const trace = (chars, turn) => ({
  problem: `Solve ${turn}.`,
  response: `<think>${prose(chars, turn)}.</think> \\boxed{2}`,
});
const response = (chars, turn) =>
  recapkit.formatResponse({
    blocks: prose(chars, turn)
      .match(/.{1,2000}/gsu)
      .map((text, at) => ({
        text: `${text}.`,
        summary: `So x = ${900_000 + at}. ${text.slice(0, 300).toWellFormed()}`,
      })),
    answer: `\\boxed{${turn % 3}}`,
  });
const memento = (chars, turn) => ({ problem: `Solve ${turn}.`, answer: "2", response: response(chars, turn) });
const prediction = (events, turn) => ({
  qid: `q${turn}`,
  vid: `v${turn}`,
  question: "Who?",
  q_type: "MC",
  gt: "B",
  caption: caption(events, turn),
  pred: rollout(caption(events, turn + 1), "B"),
});
const clipRow = (events, turn) => annotation(turn % 1000, { qid: `q${turn}`, caption: caption(events, turn) });

/** What a policy might write to stall the scorer. Each gives the piece at a place, and pieces are joined up to the size. */
const letters = (at) =>
  [...at.toString(26)].map((digit) => String.fromCharCode(97 + Number.parseInt(digit, 26))).join("");
const HOSTILE = {
  "tiny sentences": (at) => `Go ${letters(at)}. `,
  "one endless sentence": (at) => `and then Mara finds ${letters(at)}, `,
  "a new name in each sentence": (at) => `Zo${letters(at)} hits Ki${letters(at)}. `,
  "Chinese clauses": (at) => `林${String.fromCodePoint(0x4e00 + (at % 20_000))}走了${at % 9 ? "，" : "。"}`,
  "open quotes and markup": (at) => ['"a', "(", "**", "[0:0", " - ", "Dr. ", "<b"][at % 7],
  "white space": (at) => (at % 2000 ? " " : "a"),
  "one endless word": letters,
};
const hostile = (pieceAt, chars, turn) =>
  times(chars, (at) => pieceAt(at + 1000 * turn))
    .join("")
    .slice(0, chars);
const hostileCases = Object.entries(HOSTILE).flatMap(([kind, pieceAt]) => [
  [
    `A caption of ${kind}, split and extracted`,
    4000,
    "characters",
    (size, { turn }) => {
      const texts = times(10, (at) => hostile(pieceAt, size, 10 * turn + at));
      return () => texts.map((text) => [splitCaption(text), outlineCaption(text)]);
    },
  ],
  [
    `A caption of ${kind}, scored`,
    4000,
    "characters",
    (size, { turn }) => {
      const [reference, candidate] = [caption(20, turn), hostile(pieceAt, size, turn)];
      return () => hashedScorer().score({ caption: reference }, { caption: candidate }, { profile: "robust" });
    },
  ],
]);

/** A command in both directions: ten times the rows, and a row ten times as long. */
function bothWays(name, [count, length, unit], rowOf, run) {
  const prepare = (rows, size, { files, turn, scorer }) => {
    const all = times(rows, (at) => rowOf(size, turn * rows + at));
    const given = { input: files.path(files.write("a.jsonl", all)), out: files.path("out") };
    return run(given, { files, all, scorer });
  };
  return [
    [`\`${name}\``, count, "rows", (size, context) => prepare(size, length, context)],
    [`\`${name}\`, ${count / 2} rows`, length, unit, (size, context) => prepare(count / 2, size, context)],
  ];
}
const [TRACES, CAPTIONS] = [(rows) => [rows, 40_000, "characters"], (rows) => [rows, 20, "events"]];
const ONE = { threads: 1 };

function withClips({ files, all }) {
  for (const { video_id: id } of all) files.write(`clips/${id}.mp4`, "a");
}

async function evaluated(files, name, rows, turn) {
  const all = times(rows, (at) => ({ problem: `Solve ${at}.`, answer: "1", response: `\\boxed{${(at * turn) % 3}}` }));
  await recapkit.evaluateMementos({ input: files.path(files.write(`${name}.jsonl`, all)), out: files.path(name) });
  return files.path(name);
}

export const CASES = [
  ...bothWays("memento build", TRACES(10), trace, (given) => () => recapkit.buildMementos({ ...given, ...ONE })),
  ...bothWays(
    "memento check",
    TRACES(10),
    memento,
    ({ input }) =>
      () =>
        recapkit.checkMementos({ input, ...ONE }),
  ),
  ...bothWays(
    "memento export",
    TRACES(10),
    memento,
    (given) => () => recapkit.exportMementos({ ...given, ...ONE, to: "trl", dedupe: true }),
  ),
  ...bothWays(
    "memento kv",
    TRACES(10),
    memento,
    ({ input }) =>
      () =>
        recapkit.replayCache({ input, ...ONE }),
  ),
  ...bothWays("memento eval", TRACES(10), memento, (given) => () => recapkit.evaluateMementos(given)),
  ...bothWays(
    "drama check",
    CAPTIONS(200),
    clipRow,
    ({ input }) =>
      () =>
        recapkit.checkDrama({ input }),
  ),
  ...bothWays("drama export", CAPTIONS(100), clipRow, (given, context) => {
    withClips(context);
    return () => recapkit.exportDrama({ ...given, to: "trl", stage: "sft", maxTokens: 1e6 });
  }),
  ...bothWays(
    "drama graph",
    CAPTIONS(20),
    clipRow,
    ({ input, out }) =>
      () =>
        recapkit.extractGraphs({ input, out: `${out}/graphs.json`, ...ONE }),
  ),
  ...bothWays("drama eval", CAPTIONS(10), prediction, (given, { files, all, scorer }) => {
    const graphs = files.path(
      files.write(
        "graphs.jsonl",
        all.map(({ vid }, at) => ({ vid, ...dramaOfSize(30, at) })),
      ),
    );
    return () => recapkit.evaluateDrama({ ...given, graphs, ...scorer });
  }),
  [
    "`drama score`",
    20,
    "events",
    (size, { turn, scorer }) => {
      const sides = { reference: caption(size, turn), candidate: caption(size, turn + 1) };
      return () => recapkit.scoreCaption({ ...sides, ...scorer });
    },
  ],
  ...hostileCases,
  [
    "`drama shots`",
    10,
    "seconds",
    (size, { files }) => {
      const video = files.path(files.video("a.mp4", `testsrc=s=320x180:r=24:d=${size}`, "-preset", "ultrafast"));
      return () => recapkit.detectShots({ video });
    },
  ],
  [
    "`compare`",
    100,
    "problems",
    async (size, { files }) => {
      const [a, b] = [await evaluated(files, "a", size, 1), await evaluated(files, "b", size, 2)];
      return () => recapkit.compareRuns({ a, b });
    },
  ],
  ...["robust", "saga"].map((profile) => [
    `\`alignGraphs\`, ${profile}`,
    50,
    "nodes",
    (size, { turn }) => {
      const [a, b] = [dramaOfSize(size, turn), dramaOfSize(size, turn + 1)];
      return () => recapkit.alignGraphs(a, b, { profile, embed: embedByWords, classify: scriptedClassify });
    },
    1000,
  ]),
  [
    "`segment`",
    2000,
    "sentences",
    (size, { turn }) => {
      const random = seededRandom(turn);
      const input = {
        tokens: times(size, () => 5 + Math.floor(40 * random())),
        scores: times(size - 1, () => 3 * random() ** 3),
      };
      return () => recapkit.segment(input);
    },
    400_000,
  ],
  ...Object.entries({
    splitSentences: [prose, recapkit.splitSentences],
    parseResponse: [response, recapkit.parseResponse],
    answersMatch: [
      (size, turn) => `${prose(size, turn).replaceAll("\\boxed", "")} So it is ${turn}.`,
      (text) => recapkit.answersMatch("5", text),
    ],
  }).map(([name, [make, run]]) => [
    `\`${name}\`, 10 texts`,
    40_000,
    "characters",
    (size, { turn }) => {
      // Copied, or joining the pieces that they were made from would be timed too.
      const texts = structuredClone(times(10, (at) => make(size, 10 * turn + at)));
      return () => Promise.all(texts.map((text) => run(text)));
    },
  ]),
  [
    "maj@k, wrong answers in pairs",
    100,
    "samples",
    (size) => {
      const ks = times(Math.ceil(Math.log2(size)), (power) => 2 ** power);
      return () => majorityAtK({ correct: size / 2, wrong: times(size / 4, () => 2), abstaining: 0 }, ks);
    },
    1024,
  ],
];
