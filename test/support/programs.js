// Where the tests find Python and other programs.
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const VENV_BIN = fileURLToPath(
  new URL(`../../.venv/${process.platform === "win32" ? "Scripts" : "bin"}`, import.meta.url),
);

/** By default the one that scripts/setup-python.sh makes. */
export const PYTHON = process.env.RECAPKIT_TEST_PYTHON || join(VENV_BIN, "python");

/** The user's PATH, and then the Python environment's programs, which include yt-dlp. */
export const TEST_PATH = [process.env.PATH, VENV_BIN].join(delimiter);
