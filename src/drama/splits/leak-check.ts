import type { FindOptions } from "../../datasets/find-sources.js";
import type { Source } from "../../datasets/source.js";
import type { Fault } from "../../support/errors.js";
import { type Annotation, readAnnotations } from "../annotations/read-annotations.js";
import { addHeldOutFiles } from "./held-out-files.js";
import { findSharedFootage, sharedFootageFault, splitRank } from "./shared-footage.js";
import type { CompareOptions } from "./shared-pictures.js";
import { type SplitClip, SplitClipCollector } from "./split-clips.js";

type Settings = FindOptions & CompareOptions & { input: string[]; clips?: string; encoding: string; split: string };

/** Like `readAnnotations`, but sets `leak` on each row of `split` whose clip shows video that a held-out split also has. */
export async function* readWithLeakCheck(sources: readonly Source[], settings: Settings): AsyncGenerator<Annotation> {
  const { split } = settings;
  if (splitRank(split) === splitRank("test")) return yield* readAnnotations(sources, settings);
  // This takes two passes, since test rows may come last. A pipe can be read only once, so its rows are buffered.
  const buffered: Annotation[] | undefined = sources.some(({ size }) => size === 0) ? [] : undefined;
  const collector = new SplitClipCollector(settings);
  for await (const annotation of readAnnotations(sources, settings)) {
    buffered?.push(annotation);
    if ("row" in annotation) collector.add(annotation);
  }
  await addHeldOutFiles(collector, sources, settings);
  const clips = await collector.finish();
  const own = clips.filter((clip) => clip.split === split);
  const heldOut = clips.filter((clip) => clip.split !== split && splitRank(clip.split) > 0);
  const leaks = new Map<SplitClip | undefined, Fault>();
  for (const { clips: pair, evidence } of await findSharedFootage(own, heldOut, settings))
    if (!leaks.has(pair[0])) leaks.set(pair[0], sharedFootageFault(pair[1], evidence));

  for await (const annotation of buffered ?? readAnnotations(sources, settings)) {
    const leak = "row" in annotation && leaks.size > 0 && leaks.get(collector.get(annotation));
    yield leak ? { ...annotation, leak } : annotation;
  }
}
