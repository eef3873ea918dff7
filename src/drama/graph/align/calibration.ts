import { readFile } from "node:fs/promises";
import { dot } from "../../../models/embeddings/cosines.js";
import type { VectorCache } from "../../../models/embeddings/vector-cache.js";
import { RecapkitError } from "../../../support/errors.js";
import { round } from "../../../support/numbers.js";
import { PACKAGE_ROOT } from "../../../support/package.js";
import type { Calibration } from "./thresholds.js";

export const DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/** Precomputed results of `calibrate`, as printed by bench/calibrate.js. */
const KNOWN_CALIBRATIONS: Record<string, Calibration> = {
  "paraphrase-multilingual-minilm-l12-v2": {
    actionFloor: 0.332,
    actionFull: 0.559,
    chineseShift: 0.078,
  },
  "all-minilm-l6-v2": {
    // biome-ignore lint/suspicious/noApproximativeNumericConstant: measured
    actionFloor: 0.434,
    actionFull: 0.529,
    chineseShift: 0.29,
  },
  "all-minilm-l12-v2": {
    actionFloor: 0.416,
    actionFull: 0.537,
    chineseShift: 0.292,
  },
  "e5-small-v2": { actionFloor: 0.84, actionFull: 0.874, chineseShift: 0.101 },
};

/** Looks a model up by the last part of its name, so that its publisher or folder does not matter. */
export function knownCalibration(embedder: string): Calibration | undefined {
  const name = embedder.toLowerCase().split(/[/\\]/).findLast(Boolean) ?? "";
  return Object.hasOwn(KNOWN_CALIBRATIONS, name) ? KNOWN_CALIBRATIONS[name] : undefined;
}

/** A text, a paraphrase of it, and a text with another meaning. */
type Probe = [string, string, string];

/** Measures an embedder on the package's probes: event sentences whose people and things are pronouns. */
export async function calibrate(vectors: VectorCache): Promise<Calibration> {
  const probes: Record<"actions" | "chinese_actions", Probe[]> = JSON.parse(
    await readFile(new URL("calibration/probes.json", PACKAGE_ROOT), "utf8"),
  );
  const [actions, chinese] = await Promise.all(
    [probes.actions, probes.chinese_actions].map((list) => fitRamp(list, vectors)),
  );
  if (actions.full - actions.floor < 0.005)
    throw new RecapkitError(
      "bad_model",
      "The embedder finds a rewording no closer than another meaning. Choose another --embedder.",
    );
  return {
    actionFloor: round(actions.floor, 3),
    actionFull: round(actions.full, 3),
    chineseShift: round((chinese.floor + chinese.full - actions.floor - actions.full) / 2, 3),
  };
}

/** Half of the texts with another meaning are below `floor`, and 90% of the paraphrases are above `full`. */
async function fitRamp(probes: Probe[], vectors: VectorCache): Promise<{ floor: number; full: number }> {
  const embedded = await Promise.all(probes.map((probe) => vectors.get(probe)));
  const quantile = (column: number, share: number): number =>
    embedded.map((probe) => dot(probe[0], probe[column])).sort((a, b) => a - b)[Math.floor(share * probes.length)];
  const floor = quantile(2, 0.5);
  // If the two distributions overlap, the ramp would become a step, so `full` is kept well above the floor.
  return { floor, full: Math.max(quantile(1, 0.1), (floor + quantile(1, 0.5)) / 2) };
}
