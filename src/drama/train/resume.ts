import { readSettings } from "../../jobs/state/status.js";
import { loadPrompt } from "../../models/prompts.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf } from "../../support/options/declare.js";
import { type ResumeRules, resumeRules } from "../../support/options/resume.js";
import { hasTrained } from "../../training/train-folder.js";
import { type DramaTrainSettings, dramaTrainOptions, recordedSettings } from "./options.js";

/** Recorded with RL's settings. Version 1 recorded none, and failed any row without a graph. */
const SETTINGS_VERSION = 2;
const NOT_IN_VERSION_1 = ["temperature", "extraBody", "classifier"];
const PROMPT_OPTIONS = ["graphPrompt", "answerPrompt", "summaryPrompt"] as const;

/** What a rerun must repeat. A training of version 1 keeps that version's settings and rows, so that it resumes. */
export function planResume(settings: DramaTrainSettings): { resume: ResumeRules; needsGraphs: boolean } {
  const { out, dryRun, machineRank, trainings } = settings;
  const stored = out !== undefined && !dryRun && machineRank === 0 && hasTrained(out) ? readSettings(out) : {};
  const isVersion1 = String(stored.stage).endsWith("rl") && stored.settingsVersion === undefined;
  const promptHashes = PROMPT_OPTIONS.map((name) => {
    const file = settings[name];
    return [name, file && shortHashOf(loadPrompt("", flagOf(name), file))];
  });
  const rules = resumeRules(dramaTrainOptions, recordedSettings(settings, isVersion1 ? NOT_IN_VERSION_1 : []), {
    ...Object.fromEntries(promptHashes),
    ...(trainings.includes("rl") && !isVersion1 && { settingsVersion: SETTINGS_VERSION }),
  });
  // The version is no flag, so an error about changed settings does not list it.
  const resume = { ...rules, allowedChanges: { ...rules.allowedChanges, settingsVersion: () => true } };
  return { resume, needsGraphs: isVersion1 };
}
