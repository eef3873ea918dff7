// npm runs this after `npm ci` in a clone, before `npm pack`, and when another project installs recapkit from a git URL.
import { installEngines } from "./install-engines.js";
import { fromRoot, runOrExit } from "./run.js";

// For a git URL, npm builds the package in a temporary clone inside its cache.
const isTemporaryClone = fromRoot("").includes("_cacache");
const needsEngines = !isTemporaryClone && ["ci", "install"].includes(process.env.npm_command);
if (needsEngines) installEngines();
runOrExit(process.execPath, ["scripts/build.js", "--if-changed"]);
if (needsEngines) {
  const { installCudaProvider } = await import("../dist/models/onnx/native-runtime.js");
  await installCudaProvider(fromRoot("node_modules/onnxruntime-node"));
}
