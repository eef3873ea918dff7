// The fuzzing process. A target exports `parsers`, each with:
//   name, seeds, run(input)
//   tokens: its dictionary
//   json: true if inputs are values, mutated by structure; "text" leaves them as JSON, "parquet" adds its own types
//   keepsLength: true for a binary format, whose bytes are mostly overwritten in place
//   longest: the most characters that can reach it
//   patience: a multiple of the bound for a hang
//   declares(error): whether it may throw this, besides RowError and RecapkitError
import { setImmediate } from "node:timers/promises";
import { RecapkitError, RowError } from "../../dist/support/errors.js";
import { Board } from "./board.js";
import { mutatedJson, valueIn } from "./mutate-json.js";
import { mutatedText } from "./mutate-text.js";
import { Random } from "./random.js";

const LONGEST = 200_000;
const MOST_KEPT = 2000;
const LONGEST_KEPT = 4000;

const { module, seed, life, parser: only, spent } = JSON.parse(process.argv[2]);
const board = new Board("board");
const parsers = (await import(module)).parsers
  .filter(({ name }) => only === undefined || name === only)
  .map((parser, index) => {
    const seeds = parser.json ? parser.seeds.map((value) => JSON.stringify(value)) : parser.seeds;
    return {
      longest: LONGEST,
      patience: 1,
      tokens: [],
      ...parser,
      index,
      seeds,
      kept: [],
      outcomes: new Set(),
      random: new Random(`${seed} ${life} ${parser.name}`),
      tally: { runs: 0, accepted: 0, seconds: 0 },
    };
  });

if (parsers.length === 0) throw new Error(`It has no parser named "${only}".`);

/** The same for errors that differ only in what they quote, and for results of one shape. */
function outcomeOf(value, depth = 0) {
  if (value instanceof Error) return value.message.replace(/".*"|\d+/gs, "").slice(0, 40);
  if (typeof value === "string") return depth < 3 && value.length < 12 ? value.replace(/[^a-z_]/g, "") : "text";
  if (typeof value !== "object" || value === null || depth > 3)
    return typeof value === "boolean" ? value : typeof value;
  if (!Array.isArray(value))
    return Object.values(value)
      .slice(0, 12)
      .map((part) => outcomeOf(part, depth + 1))
      .join();
  return `${Math.clz32(value.length)}[${outcomeOf(value.at(-1), depth + 1)}]`;
}

async function attempt(parser, input) {
  try {
    const outcome = await parser.run(parser.json && parser.json !== "text" ? valueIn(input) : input);
    parser.tally.accepted++;
    return outcome;
  } catch (error) {
    if (error instanceof RowError || error instanceof RecapkitError || parser.declares?.(error)) return error;
    const where = /\b(?:dist|bench)\/\S+:\d+/.exec(error?.stack)?.[0] ?? "";
    const message = `${String(error).split("\n")[0].slice(0, 200)} (${where})`;
    const key = `${parser.name} ${where} ${outcomeOf(error)}`;
    if (!parser.outcomes.has(key)) process.send({ kind: "crash", parser: parser.name, message, input, key });
    parser.outcomes.add(key);
    return undefined;
  }
}

const cpuSeconds = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
};
const used = ({ index, tally }) => (spent[index] ?? 0) + tally.seconds;

// Loading what a parser needs on first use is not a hang.
for (const parser of parsers) await attempt({ ...parser, tally: {} }, parser.seeds[0]);
process.on("disconnect", () => process.exit());
process.send({ parsers: parsers.map(({ name, patience }) => ({ name, patience })) });

for (let run = 1; ; run++) {
  const parser = parsers.reduce((least, other) => (used(other) < used(least) ? other : least));
  const { random, kept, seeds, outcomes, tally } = parser;
  const start = cpuSeconds();
  const base = random.pick(kept.length > 0 && random.chance(0.5) ? kept : seeds);
  const input = (parser.json ? mutatedJson : mutatedText)(base, parser);
  board.post(run, parser.index, input);
  const outcome = outcomeOf(await attempt(parser, input));
  // In place of coverage: an input with a new kind of outcome is mutated further.
  if (input.length <= LONGEST_KEPT && kept.length < MOST_KEPT && !outcomes.has(outcome)) {
    outcomes.add(outcome);
    kept.push(input);
  }
  tally.runs++;
  tally.seconds += cpuSeconds() - start;
  board.postTally(parser.index, tally);
  await setImmediate();
}
