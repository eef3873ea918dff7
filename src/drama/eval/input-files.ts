import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { findSources } from "../../datasets/find-sources.js";
import { fileSource, type Source } from "../../datasets/source.js";
import { resolveEvaluationFolders } from "../../evaluation/folders.js";
import { findAnnotations, isCompanionFile, refuseOnlyClips } from "../annotations/find-dataset.js";
import type { DramaEvalSettings } from "./options.js";

export interface InputFiles {
  /** Annotations, or reference captions. Empty if the predictions state their own. */
  references: Source[];
  /** Empty if a model generates them. */
  predictions: Source[];
}

/** The paths that hold saved predictions. With neither a model nor `--predictions`, those are INPUT. */
export function predictionPaths({ model, input, predictions }: DramaEvalSettings): string[] {
  return !model && predictions.length === 0 ? input : [...new Set(predictions)];
}

/** Finds an evaluation's files, and lets `read` read each more than once, which a pipe allows only through a copy. */
export async function withInputFiles<Result>(
  settings: DramaEvalSettings,
  read: (files: InputFiles) => Promise<Result>,
): Promise<Result> {
  const { model, input, out, signal, onNotice } = settings;
  const paths = predictionPaths(settings);
  const options = { signal, onNotice, except: out, allSplitsOfConfig: true };
  const found = await findSources(resolveEvaluationFolders(paths, out), options);
  const predictions = found.filter(({ name }) => paths.includes(name) || !isCompanionFile(name));
  const hasReferences = Boolean(model) || settings.predictions.length > 0;
  const references = hasReferences ? await findAnnotations({ ...settings, except: out }) : [];
  if (hasReferences) refuseOnlyClips(input);

  const folders: string[] = [];
  const rereadable = async (source: Source): Promise<Source> => {
    if (source.size > 0) return source;
    const [path, folder] = [await source.localPath(signal), await mkdtemp(join(tmpdir(), "recapkit-"))];
    folders.push(folder);
    const copy = join(folder, "input");
    await pipeline(path === undefined ? process.stdin : createReadStream(path), createWriteStream(copy), { signal });
    return { ...source, ...fileSource(copy), name: source.name };
  };
  try {
    if (model) return await read({ references, predictions });
    return await read({
      references: await Promise.all(references.map(rereadable)),
      predictions: await Promise.all(predictions.map(rereadable)),
    });
  } finally {
    await Promise.all(folders.map((folder) => rm(folder, { recursive: true, force: true })));
  }
}
