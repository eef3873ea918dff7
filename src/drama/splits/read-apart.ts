import type { FindOptions } from "../../datasets/find-sources.js";
import type { Source } from "../../datasets/source.js";
import type { Fault } from "../../support/errors.js";
import { type Annotation, readAnnotations } from "../annotations/read-annotations.js";
import { addHeldOutFiles } from "./held-out-files.js";
import { rankOf, sharedFault, sharedFootage } from "./shared-footage.js";
import type { Comparing } from "./shared-pictures.js";
import { type SplitClip, SplitClips } from "./split-clips.js";

type Settings = FindOptions & Comparing & { input: string[]; clips?: string; encoding: string; split: string };

/** The rows as `readAnnotations` gives them. One of `split` has a `leak` if a held-out split shows its footage too. */
export async function* readApart(sources: readonly Source[], settings: Settings): AsyncGenerator<Annotation> {
  const { split } = settings;
  if (rankOf(split) === rankOf("test")) return yield* readAnnotations(sources, settings);
  // The test rows may come last, and a pipe can be read only once.
  const held: Annotation[] | undefined = sources.some(({ size }) => size === 0) ? [] : undefined;
  const gathered = new SplitClips(settings);
  for await (const found of readAnnotations(sources, settings)) {
    held?.push(found);
    if ("row" in found) gathered.add(found);
  }
  await addHeldOutFiles(gathered, sources, settings);
  const clips = await gathered.finish();
  const own = clips.filter((clip) => clip.split === split);
  const heldOut = clips.filter((clip) => clip.split !== split && rankOf(clip.split) > 0);
  const leaks = new Map<SplitClip | undefined, Fault>();
  for (const { clips: pair, sign } of await sharedFootage(own, heldOut, settings))
    if (!leaks.has(pair[0])) leaks.set(pair[0], sharedFault(pair[1], sign));

  for await (const found of held ?? readAnnotations(sources, settings))
    yield "row" in found && leaks.size > 0 ? { ...found, leak: leaks.get(gathered.of(found)) } : found;
}
