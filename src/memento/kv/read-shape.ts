import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { field } from "../../datasets/rows.js";
import { findModelFile, readJsonFile } from "../../models/repository.js";
import { RecapkitError } from "../../support/errors.js";
import { computeShape, type ModelShape, modelConfig } from "./model-shape.js";
import { NAMED_MODELS } from "./named-models.js";

/** Drops a name's publisher, tuning suffix and punctuation, which do not change the model's shape. */
const normaliseName = (name: string): string =>
  name.toLowerCase().replace(/^(?:qwen|microsoft|allenai)\/|-(?:base|reasoning(?:-plus)?|think|instruct)$|[\s_-]/g, "");

/** Reads the shape of one of `NAMED_MODELS`, or of a `config.json` given as a file, a folder or a hub model. */
export async function readShape(name: string, options: HubOptions): Promise<ModelShape> {
  const known = Object.keys(NAMED_MODELS);
  const named = known.find((candidate) => normaliseName(candidate) === normaliseName(name));
  if (named) return computeShape(NAMED_MODELS[named]);
  const path = await findModelFile(name, "config.json", options);
  if (!path) {
    const choices = `Name one of ${known.join(", ")}; or a config.json, its folder, or a hub model as OWNER/NAME.`;
    throw new RecapkitError("bad_option", `--model ${name} was not found, or has no config.json. ${choices}`);
  }
  const whole = await readJsonFile(path, name);
  const config = modelConfig.safeParse(field(whole, "text_config") ?? whole);
  if (config.success) return computeShape(config.data);
  const [{ path: fields, message }] = config.error.issues;
  throw new RecapkitError(
    "bad_option",
    `--model ${name} is not the config.json of a language model: ${fields.join(".")} ${message}.`,
  );
}
