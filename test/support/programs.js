// Where the tests find Python and other programs.
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const binOf = (venv) =>
  fileURLToPath(new URL(`../../${venv}/${process.platform === "win32" ? "Scripts" : "bin"}`, import.meta.url));

const VENV_BIN = binOf(".venv");

/** By default the one that scripts/setup-python.sh makes. */
export const PYTHON = process.env.RECAPKIT_TEST_PYTHON || join(VENV_BIN, "python");

/** A Python with vLLM. By default the one that scripts/setup-vllm.sh makes. */
export const VLLM_PYTHON = process.env.RECAPKIT_TEST_VLLM_PYTHON || join(binOf(".venv-vllm"), "python");

/** The user's PATH, and then the Python environment's programs, which include yt-dlp. */
export const TEST_PATH = [process.env.PATH, VENV_BIN].join(delimiter);
