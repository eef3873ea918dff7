// Serves a scripted extractor, judge, embedder and classifier for the Python tests, until its input closes.
// The extractor fails on a caption with Zed.
import { startDramaModel } from "./scripted-drama.js";

const script = ({ messages }) =>
  messages?.length === 1 && /Zed/.test(messages[0].content) ? { status: 500 } : undefined;
console.log((await startDramaModel({ script })).port);
process.stdin.on("end", () => process.exit()).resume();
