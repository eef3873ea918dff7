// `drama shots` beside PySceneDetect's two detectors at their defaults, on real videos and on hard cases.
// Usage: RECAPKIT_TEST_DATA=… [SCENEDETECT=…] node bench/shots.js [held-out|tuning]
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { matchCuts, realVideos } from "../test/support/shot-truth.js";
import { inScratchFolder } from "./scratch.js";
import { makeCases } from "./shot-cases.js";

const TOLERANCE = 0.1;
const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

/** The shell's `time` counts the CPU of child processes too. */
function timed(...command) {
  const script = 'LC_NUMERIC=C; TIMEFORMAT="%R %U %S"; time "$@"';
  const { status, stdout, stderr } = spawnSync("bash", ["-c", script, "bash", ...command], { encoding: "utf8" });
  if (status !== 0) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  const [wall, user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { stdout, wall, cpu: user + system };
}

const sceneDetect = (detector) => (path, folder) => {
  const listing = ["list-scenes", "--skip-cuts", "--output", folder, "--filename", "scenes.csv"];
  const run = timed(process.env.SCENEDETECT ?? "scenedetect", "--quiet", "--input", path, detector, ...listing);
  const scenes = parse(readFileSync(join(folder, "scenes.csv")), { columns: true });
  return { ...run, starts: scenes.map((scene) => Number(scene["Start Time (seconds)"])) };
};

const DETECTORS = {
  recapkit: (path) => {
    const run = timed(process.execPath, CLI, "drama", "shots", path, "--json");
    return { ...run, starts: JSON.parse(run.stdout).shots.map(({ start }) => start) };
  },
  "detect-content": sceneDetect("detect-content"),
  "detect-adaptive": sceneDetect("detect-adaptive"),
};

function summary(runs) {
  const total = (of) => runs.reduce((sum, run) => sum + of(run), 0);
  const [found, wrong, missed] = [
    total((run) => run.found),
    total((run) => run.wrong.length),
    total((run) => run.missed.length),
  ];
  const scores = [found / (found + wrong), found / (found + missed), (2 * found) / (2 * found + wrong + missed)];
  const seconds = [total((run) => run.wall), total((run) => run.cpu)];
  return `${scores.map((score) => (score || 0).toFixed(3)).join(" ")} | ${seconds.map((time) => time.toFixed(1)).join(" ")}`;
}

function compare(title, cases, folder) {
  const runs = cases.flatMap((one) =>
    Object.entries(DETECTORS).map(([detector, detect]) => {
      const run = detect(one.path, folder);
      return { ...run, kind: one.kind, detector, ...matchCuts(run.starts.slice(1), one, TOLERANCE) };
    }),
  );
  const row = (some) =>
    Object.fromEntries(
      Object.keys(DETECTORS).map((name) => [name, summary(some.filter((run) => run.detector === name))]),
    );
  const byKind = cases.map(({ kind }) => [kind, row(runs.filter((run) => run.kind === kind))]);
  console.log(`\n${title}: ${cases.flatMap(({ boundaries }) => boundaries).length} boundaries`);
  console.table({ ...Object.fromEntries(byKind), all: row(runs) });
  for (const { detector, kind, missed, wrong } of runs) {
    if (detector !== "recapkit") continue;
    for (const [time] of missed) console.log(`recapkit missed ${time.toFixed(2)} s in ${kind}`);
    for (const time of wrong) console.log(`recapkit invented ${time.toFixed(2)} s in ${kind}`);
  }
}

const set = process.argv[2] ?? "held-out";
console.log("Precision, recall, F1 | wall and CPU seconds, start-up included.");
console.log(`A detection is right within ${TOLERANCE} s of a cut, or of any part of a fade or dissolve.`);
await inScratchFolder((folder) => {
  compare("Real videos, model-labelled", realVideos(), folder);
  compare(`Hard cases, ${set} set, known by construction`, makeCases(set, folder), folder);
});
