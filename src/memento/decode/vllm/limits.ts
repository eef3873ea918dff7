import { RecapkitError } from "../../../support/errors.js";

const MAX_TEMPERATURE = 2;

/** Throws for the settings that vLLM cannot run with any model. */
export function requireVllmSupports({
  restartMode,
  temperature = 0,
}: {
  restartMode?: boolean;
  temperature?: number;
}): void {
  if (restartMode)
    throw new RecapkitError("bad_option", "Restart mode does not work on vLLM. Leave it off, or use llama.cpp.");
  if (temperature > MAX_TEMPERATURE)
    throw new RecapkitError("bad_option", `On vLLM, the temperature is at most ${MAX_TEMPERATURE}.`);
}
