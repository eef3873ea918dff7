import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { compareBareAnswers } from "./compare/verdict.js";

const port: MessagePort = workerData;
port.on("message", ([gold, found]: [string, string]) => port.postMessage(compareBareAnswers(gold, found)));
// This warm-up builds the parser's tables, so that they do not count against the first pair's time limit.
compareBareAnswers("x+1", "1+x");
parentPort?.postMessage("ready");
