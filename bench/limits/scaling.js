// CPU time at a usual size and at ten times it, in this process once it is warm, with that of ffmpeg.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { startDramaModel } from "../../test/support/scripted-drama.js";
import { endedChildrenSeconds } from "../process-usage.js";
import { Inputs } from "./inputs.js";
import { CASES } from "./scaling-cases.js";

export const HEAD = ["Work", "Usual size", "CPU ms", "At ten times", "Ratio", "At its limit"];
const ABOUT_TEN = 15;
const TURNS = 3;

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000 + 1000 * endedChildrenSeconds();
}

export async function* rows(folder, isWanted) {
  const models = await startDramaModel();
  const scorer = {
    embedder: "paraphrase-multilingual-MiniLM-L12-v2",
    embedderUrl: models.url,
    classifierUrl: models.url,
  };
  let turn = 0;
  const timed = async (prepare, size) => {
    const files = new Inputs(join(folder, String(++turn)));
    const work = await prepare(size, { files, turn, scorer });
    const start = cpuMs();
    const report = await work();
    const spent = cpuMs() - start;
    // A refused row is quick, and would pass for good scaling.
    if (report.rows?.failed > 0) throw new Error(`Rows failed: ${JSON.stringify(report).slice(0, 1000)}`);
    rmSync(files.folder, { recursive: true });
    return spent;
  };
  for (const [name, size, unit, prepare, limit] of CASES.filter(([label]) => isWanted(label))) {
    const [usual, tenfold] = [[], []];
    for (let round = 0; round < TURNS; round++) {
      tenfold.push(await timed(prepare, 10 * size));
      usual.push(await timed(prepare, size));
    }
    const [small, large] = [usual, tenfold].map((all) => Math.min(...all));
    const shown = (ms) => Number(ms.toPrecision(2)).toLocaleString("en-US");
    const atLimit = limit ? `${limit.toLocaleString("en-US")}: ${shown(await timed(prepare, limit))}` : "";
    yield {
      cells: [
        name,
        `${size.toLocaleString("en-US")} ${unit}`,
        shown(small),
        shown(large),
        (large / small).toFixed(1),
        atLimit,
      ],
      isMiss: !limit && large / small > ABOUT_TEN,
    };
  }
  models.close();
}
