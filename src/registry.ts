import { dramaCheck } from "./drama/check/definition.js";
import { dramaFetch } from "./drama/clips/fetch/definition.js";
import { dramaLocate } from "./drama/clips/locate/definition.js";
import { dramaBuild } from "./drama/dataset/definition.js";
import { dramaEval } from "./drama/eval/definition.js";
import { dramaExport } from "./drama/export/definition.js";
import { dramaGraph } from "./drama/graph/job/definition.js";
import { dramaScore } from "./drama/graph/score/definition.js";
import { dramaServe } from "./drama/reward/definition.js";
import { dramaTrain } from "./drama/train/definition.js";
import { dramaShots } from "./drama/video/shots/definition.js";
import type { JobDefinition } from "./jobs/definition.js";
import { mementoCheck } from "./memento/check/definition.js";
import { mementoBuild } from "./memento/dataset/definition.js";
import { mementoGenerate } from "./memento/decode/generate/definition.js";
import { mementoServe } from "./memento/decode/server/definition.js";
import { mementoEval } from "./memento/eval/definition.js";
import { mementoExport } from "./memento/export/definition.js";
import { mementoKv } from "./memento/kv/definition.js";
import { mementoTrain } from "./memento/train/definition.js";

/** Every job, for reasoning traces (memento) and video (drama), in `--help` order. The CLI, worker and viewer use it. */
export const JOBS: readonly JobDefinition[] = [
  mementoBuild,
  mementoCheck,
  mementoExport,
  mementoTrain,
  mementoKv,
  mementoGenerate,
  mementoServe,
  mementoEval,
  dramaBuild,
  dramaCheck,
  dramaFetch,
  dramaLocate,
  dramaExport,
  dramaTrain,
  dramaShots,
  dramaGraph,
  dramaScore,
  dramaServe,
  dramaEval,
];
