import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { compareBareAnswers } from "./compare/verdict.js";

const port: MessagePort = workerData;
port.on("message", ([gold, found]: [string, string]) => port.postMessage(compareBareAnswers(gold, found)));
// The parser builds its tables on first use, which should not count against a pair's time.
compareBareAnswers("x+1", "1+x");
parentPort?.postMessage("ready");
