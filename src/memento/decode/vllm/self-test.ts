import { execa } from "execa";
import { z } from "zod";
import { parseJson } from "../../../support/http.js";
import { excerpt } from "../../../support/text.js";
import { existingPython, type PythonSettings } from "../../../training/environment.js";
import { FailureCause } from "./failure-cause.js";
import { cannotRunError, lacksPackageError, vllmVariables } from "./python.js";

const measured = z.object({
  passed: z.boolean(),
  vllm: z.string(),
  device: z.string(),
  dtype: z.string(),
  /** The largest difference in a log probability from a masked PyTorch pass, and from an unmasked one. */
  gap: z.number().nullable(),
  unmasked_gap: z.number().nullable(),
  tolerance: z.number().nullable(),
});
const report = z.union([measured, z.object({ passed: z.literal(false), error: z.string() })]);

export type SelfTest = z.infer<typeof report> & {
  python: string;
  /** Set if `--python` names a Python that does not run, or has no vLLM. */
  missing?: true;
};

const HAS_VLLM = "import importlib.util, sys; sys.exit(importlib.util.find_spec('vllm') is None)";

/** Runs the plugin's self-test on the vLLM that `--engine vllm` would use. Undefined if there is none. It installs nothing. */
export async function runSelfTest(settings: PythonSettings): Promise<SelfTest | undefined> {
  const { signal, onNotice } = settings;
  const python = existingPython(settings, "vllm");
  if (!python) return undefined;
  const how = { env: vllmVariables(python), stdin: "ignore", cancelSignal: signal, reject: false } as const;
  const lookup = await execa(python, ["-c", HAS_VLLM], how);
  signal?.throwIfAborted();
  // RECAPKIT_PYTHON may be meant only for training.
  if (lookup.failed && !settings.python) return undefined;
  if (lookup.failed) {
    const { message } = lookup.code
      ? cannotRunError(python, lookup.code)
      : await lacksPackageError(python, "No module named 'vllm'");
    return { python, passed: false, missing: true, error: message };
  }

  onNotice?.(`Testing eviction on the vLLM of ${python}. This takes a minute or two.`);
  const { stdout, stderr } = await execa(python, ["-m", "recapkit._vllm.self_test", "--json"], how);
  signal?.throwIfAborted();
  const lines = stdout.split("\n");
  // Python writes NaN, which is not JSON. vLLM's other processes may still log after the report.
  const line = lines.findLast((each) => each.startsWith('{"passed"')) ?? "";
  const { data } = report.safeParse(parseJson(line.replace(/: (?:NaN|Infinity)\b/g, ": null")));
  if (data && !("error" in data)) return { python, ...data };
  const cause = new FailureCause();
  for (const each of [...stderr.split("\n"), ...lines]) if (each !== line) cause.read(each);
  const error = cause.refusal ?? cause.error ?? data?.error ?? (cause.tail || "it ended with no report");
  return { python, passed: false, error: excerpt(error, 500) };
}
