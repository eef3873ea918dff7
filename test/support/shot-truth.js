import { readFileSync } from "node:fs";
import { dataPath } from "./shared-data.js";

/** The stretches, in seconds, where the notes of cuts.json say that cuts may be missing. */
const UNSURE = {
  "tears-of-steel-battle.webm": [
    [33, 41],
    [59, Number.POSITIVE_INFINITY],
  ],
};

/** The real videos, with their model-labelled cuts. */
export function realVideos() {
  const { clips } = JSON.parse(readFileSync(dataPath("video", "cuts.json"), "utf8"));
  return Object.entries(clips).map(([name, { cuts }]) => ({
    kind: name,
    path: dataPath("video", name),
    boundaries: cuts.map((time) => [time, time]),
    unsure: UNSURE[name] ?? [],
  }));
}

/** Each boundary is a span of time, and takes one detection. An unlisted detection in an unsure stretch is left out. */
export function matchCuts(times, { boundaries, unsure }, tolerance) {
  const missed = [...boundaries];
  const wrong = [];
  for (const time of times) {
    const index = missed.findIndex(([from, to]) => time >= from - tolerance && time <= to + tolerance);
    if (index >= 0) missed.splice(index, 1);
    else if (!unsure.some(([from, to]) => time >= from && time <= to)) wrong.push(time);
  }
  return { found: boundaries.length - missed.length, missed, wrong };
}
