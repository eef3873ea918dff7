// Serves a scripted extractor, judge and embedder for the Python tests, until its input closes. Captions with Zed fail.
import { startDramaModel } from "./scripted-drama.js";

const script = ({ messages }) =>
  messages?.length === 1 && /Zed/.test(messages[0].content) ? { status: 400 } : undefined;
console.log((await startDramaModel({ script })).port);
process.stdin.on("end", () => process.exit()).resume();
