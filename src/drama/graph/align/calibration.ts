import { readFile } from "node:fs/promises";
import { dot } from "../../../models/embeddings/cosines.js";
import type { VectorCache } from "../../../models/embeddings/vector-cache.js";
import { RecapkitError } from "../../../support/errors.js";
import { round } from "../../../support/numbers.js";
import { PACKAGE_ROOT } from "../../../support/package.js";
import type { Calibration } from "./thresholds.js";

export const DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/** What `calibrate` gives for these, as printed by bench/calibrate.js. */
const KNOWN: Record<string, Calibration> = {
  "paraphrase-multilingual-minilm-l12-v2": {
    actionFloor: 0.332,
    actionFull: 0.559,
    chineseShift: 0.078,
    labelFloor: 0.268,
    labelFull: 0.5,
  },
  "all-minilm-l6-v2": {
    // biome-ignore lint/suspicious/noApproximativeNumericConstant: measured
    actionFloor: 0.434,
    actionFull: 0.529,
    chineseShift: 0.29,
    labelFloor: 0.273,
    labelFull: 0.422,
  },
  "all-minilm-l12-v2": {
    actionFloor: 0.416,
    actionFull: 0.537,
    chineseShift: 0.292,
    labelFloor: 0.236,
    labelFull: 0.402,
  },
  "e5-small-v2": { actionFloor: 0.84, actionFull: 0.874, chineseShift: 0.101, labelFloor: 0.807, labelFull: 0.849 },
};

/** For a caller's own `embed` function, where its model is not named or not known. */
export const GENERIC: Calibration = {
  actionFloor: 0.4,
  actionFull: 0.7,
  chineseShift: 0,
  labelFloor: 0.3,
  labelFull: 0.65,
};

/** By the model's own name, whoever publishes or serves it. */
export function knownCalibration(embedder: string): Calibration | undefined {
  const name = embedder.toLowerCase().split(/[/\\]/).findLast(Boolean) ?? "";
  return Object.hasOwn(KNOWN, name) ? KNOWN[name] : undefined;
}

/** A text, the same in other words, and something else. */
type Probe = [string, string, string];

/** Measures an embedder on the probes that come with the package. docs/alignment.md gives the method. */
export async function calibrate(vectors: VectorCache): Promise<Calibration> {
  const probes: Record<"actions" | "chinese_actions" | "labels", Probe[]> = JSON.parse(
    await readFile(new URL("calibration/probes.json", PACKAGE_ROOT), "utf8"),
  );
  const [actions, chinese, labels] = await Promise.all(
    [probes.actions, probes.chinese_actions, probes.labels].map((list) => rampOf(list, vectors)),
  );
  if (actions.full - actions.floor < 0.005 || labels.full - labels.floor < 0.005)
    throw new RecapkitError(
      "bad_model",
      "The embedder finds a rewording no closer than another meaning. Choose another --embedder.",
    );
  return {
    actionFloor: round(actions.floor, 3),
    actionFull: round(actions.full, 3),
    chineseShift: round((chinese.floor + chinese.full - actions.floor - actions.full) / 2, 3),
    labelFloor: round(labels.floor, 3),
    labelFull: round(labels.full, 3),
  };
}

/** Half of the other meanings get no credit, and nine rewordings in ten get all of it. */
async function rampOf(probes: Probe[], vectors: VectorCache): Promise<{ floor: number; full: number }> {
  const embedded = await Promise.all(probes.map((probe) => vectors.get(probe)));
  const quantile = (column: number, share: number): number =>
    embedded.map((probe) => dot(probe[0], probe[column])).sort((a, b) => a - b)[Math.floor(share * probes.length)];
  const floor = quantile(2, 0.5);
  // Where the two kinds overlap that much, the ramp would be a cliff.
  return { floor, full: Math.max(quantile(1, 0.1), (floor + quantile(1, 0.5)) / 2) };
}
