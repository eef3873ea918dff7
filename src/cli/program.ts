import { Command } from "commander";
import { dramaCheckCommand } from "../drama/check/command.js";
import { dramaFetchCommand } from "../drama/clips/fetch/command.js";
import { dramaLocateCommand } from "../drama/clips/locate/command.js";
import { dramaBuildCommand } from "../drama/dataset/command.js";
import { dramaEvalCommand } from "../drama/eval/command.js";
import { dramaExportCommand } from "../drama/export/command.js";
import { dramaGraphCommand } from "../drama/graph/job/command.js";
import { dramaScoreCommand } from "../drama/graph/score/command.js";
import { dramaServeCommand } from "../drama/reward/command.js";
import { dramaTrainCommand } from "../drama/train/command.js";
import { dramaShotsCommand } from "../drama/video/shots/command.js";
import { mementoCheckCommand } from "../memento/check/command.js";
import { mementoBuildCommand } from "../memento/dataset/command.js";
import { mementoGenerateCommand } from "../memento/decode/generate/command.js";
import { mementoServeCommand } from "../memento/decode/server/command.js";
import { mementoEvalCommand } from "../memento/eval/command.js";
import { mementoExportCommand } from "../memento/export/command.js";
import { mementoKvCommand } from "../memento/kv/command.js";
import { mementoTrainCommand } from "../memento/train/command.js";
import { VERSION } from "../support/package.js";
import { compareCommand } from "./commands/compare.js";
import { doctorCommand } from "./commands/doctor.js";
import { reviewCommand } from "./commands/review.js";
import { statusCommand } from "./commands/status.js";
import { viewCommand } from "./commands/view.js";
import { workerCommand } from "./commands/worker.js";

export const program: Command = new Command("recapkit")
  .description("Data and rewards for post-training on long inputs: mementos for reasoning, scene graphs for video.")
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError("Add --help for the commands and options.");

const memento = program
  .command("memento")
  .description("make memento datasets, train on them, and decode with finished blocks evicted");
mementoBuildCommand(memento);
mementoCheckCommand(memento);
mementoExportCommand(memento);
mementoTrainCommand(memento);
mementoKvCommand(memento);
mementoGenerateCommand(memento);
mementoServeCommand(memento);
mementoEvalCommand(memento);
const drama = program
  .command("drama")
  .description("fetch or build video QA data, train on it, and reward rollouts by scene graphs");
dramaBuildCommand(drama);
dramaCheckCommand(drama);
dramaFetchCommand(drama);
dramaLocateCommand(drama);
dramaExportCommand(drama);
dramaTrainCommand(drama);
dramaShotsCommand(drama);
dramaGraphCommand(drama);
dramaScoreCommand(drama);
dramaServeCommand(drama);
dramaEvalCommand(drama);
viewCommand(program);
reviewCommand(program);
compareCommand(program);
statusCommand(program);
workerCommand(program);
doctorCommand(program);
