// Measures the search for footage that is in two splits: on real films, and at the size of M-Drama.
import { join } from "node:path";
import { findOverlaps } from "../dist/drama/video/fingerprint/find-overlaps.js";
import { readFootage } from "../dist/drama/video/fingerprint/footage.js";
import { FRAMINGS, MARKS, reupload, seeded } from "../test/support/reuploads.js";
import { dataPath } from "../test/support/shared-data.js";
import { inScratchFolder } from "./scratch.js";

const FILMS = ["big-buck-bunny-30s.webm", "popeye-sindbad-60s.mkv", "tears-of-steel-battle.webm"];
const CELLS = 64;
const random = seeded(Number(process.argv[2] ?? 1));
const part = (footage, from, to) => footage.map((view) => view.subarray(from * 10 * CELLS, to * 10 * CELLS));
const itself = async (footage) => footage;
const shares = async (a, b) => (await findOverlaps([a], [b], itself)).size > 0;

const films = await Promise.all(FILMS.map((name) => readFootage(dataPath("video", name))));
const lengthOf = ([view]) => Math.floor(view.length / CELLS / 10);

for (const overlap of [0, 1]) {
  let [pairs, flagged] = [0, 0];
  for (const film of films)
    for (let at = 4; at < lengthOf(film) - 4; at++, pairs++)
      flagged += await shares(part(film, 0, at + overlap), part(film, at, lengthOf(film)));
  console.log(`A film cut in two, with ${overlap} s in common: ${flagged} of ${pairs} flagged`);
}

await inScratchFolder(async (folder) => {
  const changes = { ...MARKS, ...FRAMINGS };
  for (const [name, change] of Object.entries(changes)) {
    const found = { 5: 0, 10: 0, 20: 0 };
    let tries = 0;
    for (const [index, film] of films.entries()) {
      const path = join(folder, `${name} ${index}.mp4`);
      const from = 0.37 + random() * (lengthOf(film) - 29);
      const filters = `scale=480:-2,${change(random)}`;
      reupload(dataPath("video", FILMS[index]), path, { filters, from, to: from + 28 });
      const copy = await readFootage(path);
      for (let start = 0; start <= 8; start += 2, tries++)
        for (const seconds of Object.keys(found))
          found[seconds] += await shares(film, part(copy, start, start + Number(seconds)));
    }
    const shown = Object.entries(found).map(([seconds, times]) => `${seconds} s: ${times}`);
    console.log(`Re-encoded, ${name}: of ${tries}, ${shown.join(", ")}`);
  }
});

/** Each shot is a blend of two real ones, turned one of four ways, so that no two clips are the same footage. */
function lookAlike(seed) {
  const next = seeded(Math.imul(seed + 1, 0x9e3779b1) >>> 0);
  const cells = new Uint8Array(900 * CELLS);
  const pick = () => {
    const [view] = films[Math.floor(next() * films.length)];
    const [from, turn] = [Math.floor(next() * (view.length / CELLS - 20)), [0, 7, 56, 63][Math.floor(next() * 4)]];
    return (at) => view[from * CELLS + (at ^ turn)];
  };
  for (let shot = 0; shot < 900; shot += 20) {
    const [one, other] = [pick(), pick()];
    for (let at = 0; at < 20 * CELLS; at++) cells[shot * CELLS + at] = (one(at) + other(at)) / 2;
  }
  return [cells];
}

for (const share of [0.25, 1]) {
  const clips = (count, first) => Array.from({ length: Math.round(share * count) }, (_, at) => lookAlike(first + at));
  const [train, test] = [clips(8102, 0), clips(1036, 10_000)];
  const planted = train.slice(0, 50);
  test.push(...planted.map((clip) => part(clip, 20, 30)));
  const before = process.cpuUsage();
  const found = await findOverlaps(train, test, itself);
  const seconds = (process.cpuUsage(before).user / 1e6).toFixed(1);
  const hits = planted.filter((clip) => found.has(clip)).length;
  console.log(
    `${train.length} by ${test.length} clips of 90 s: ${seconds} s of CPU, ${hits} of 50 found, ${found.size - hits} others`,
  );
}
