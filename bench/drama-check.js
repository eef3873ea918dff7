// Times `drama check` on a look-alike of M-Drama, beside the time that Node takes only to parse the same files.
import { execFileSync } from "node:child_process";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { annotation, clock, csv, smallGraph } from "../test/support/annotations.js";
import { inScratchFolder } from "./scratch.js";

const ENGLISH =
  'Shot 1: Mara, in a red coat, strides into the boardroom and drops the contract before Theo. "Sign it," she says.\n';
const CHINESE = "镜头1：玛拉身穿红色大衣走进会议室，把合同摔在西奥面前，冷冷地说：“签字吧。”\n";

function split(name, rows, clips) {
  return Array.from({ length: rows }, (_, number) => {
    const clip = Math.floor((number * clips) / rows);
    const kind = number % 4;
    const isTest = name === "test";
    return annotation(number, {
      qid: `${name}_${number}`,
      video_id: `${isTest ? "test_" : ""}video_${String(clip).padStart(5, "0")}`,
      caption: (clip % 3 === 0 ? CHINESE : ENGLISH).repeat(22),
      thinking: isTest ? null : ENGLISH.repeat(6),
      ...(kind < 2
        ? { answer: "ABCD"[number % 3] }
        : { q_type: kind === 3 && !isTest ? "summary" : "OE", candidates: null, answer: ENGLISH }),
      url: `https://www.youtube.com/watch?v=${name[1]}${String(Math.floor(clip / 20)).padStart(10, "0")}`,
      start_time: clock((clip % 20) * 90),
      end_time: clock((clip % 20) * 90 + 90),
      stage: isTest ? "test" : number % 7 < 3 ? "SFT+RL" : "SFT",
    });
  });
}

function median(work) {
  const seconds = [0, 1, 2].map(() => {
    const started = performance.now();
    work();
    return (performance.now() - started) / 1000;
  });
  return seconds.sort((a, b) => a - b)[1].toFixed(2);
}

await inScratchFolder((folder) => {
  const splits = { train: split("train", 32_361, 8102), test: split("test", 2075, 1036) };
  const graphs = join(folder, "gt_graphs.json");
  writeFileSync(
    graphs,
    JSON.stringify(Object.fromEntries(splits.train.map(({ video_id }) => [video_id, smallGraph(21)]))),
  );
  const writers = {
    jsonl: (rows) => rows.map((row) => JSON.stringify(row)).join("\n"),
    json: (rows) => JSON.stringify(rows, null, 2),
    csv,
  };
  console.log(`Graphs: ${(statSync(graphs).size / 1e6).toFixed(0)} MB`);
  for (const [format, write] of Object.entries(writers)) {
    mkdirSync(join(folder, format));
    const files = Object.keys(splits).map((name) => join(folder, format, `${name}.${format}`));
    for (const [at, rows] of Object.values(splits).entries()) writeFileSync(files[at], write(rows));
    const check = ["dist/cli/main.js", "drama", "check", ...files, "--graphs", graphs, "--json"];
    const { rows } = JSON.parse(execFileSync(process.execPath, check));
    const megabytes = (files.reduce((total, file) => total + statSync(file).size, 0) / 1e6).toFixed(0);
    console.log(
      `${format}, ${megabytes} MB, ${rows.valid} valid rows: ${median(() => execFileSync(process.execPath, check))} s`,
    );
    const parse = [
      "-e",
      "for (const file of process.argv.slice(1)) JSON.parse(fs.readFileSync(file, 'utf8'))",
      ...files,
      graphs,
    ];
    if (format === "json") console.log(`  JSON.parse alone: ${median(() => execFileSync(process.execPath, parse))} s`);
  }
});
