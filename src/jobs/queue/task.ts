import type { Chat } from "../../models/chat.js";
import type { ModelSettings } from "../model-options.js";
import type { ByRole } from "../run.js";
import type { Mapping } from "../scheduling/local-mapper.js";

/** A job as a worker has it: the run's settings, joined with the worker's own code, keys and files. */
export interface Task<Unit, Config, Result> extends Mapping<Unit, Config, Result> {
  servers: ByRole<ModelSettings & { chat?: Chat }>;
  threads: number;
  scratch: string;
  /** Files and folders that the worker must see at the coordinator's paths. */
  sharedPaths?(unit: Unit): string[];
}
