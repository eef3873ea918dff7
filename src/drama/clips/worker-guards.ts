import { existsSync } from "node:fs";
import { join } from "node:path";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { RecapkitError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { type Clip, isSafeId } from "../annotations/clip.js";
import type { Video } from "../video/probe.js";

// Workers take jobs from Redis, where anyone with access can forge one. These checks confine the files that a job writes.

/** Refuses to write clips anywhere but in the folder of a running job. Only a running job has a staging folder. */
export function requireSafeOutput(out: string, scratch: string, clips: readonly Clip[]): void {
  if (scratch !== join(out, STATE_FOLDER, "staging")) refuseJob(`writes in ${out} and in ${scratch}`);
  if (!existsSync(scratch))
    throw new RecapkitError(
      "no_shared_storage",
      `It does not see a running job in ${out}. Mount the input and --out at the same paths on every machine.`,
    );
  for (const { id } of clips) if (!isSafeId(id)) refuseJob(`names a clip "${id}"`);
}

/** Refuses unusual characters in a video's metadata. It goes into ffmpeg filters, some of which can write files. */
export function requireSafeVideo({ path, subtitles, ...picture }: Video): void {
  JSON.stringify(picture, (_, value) => {
    if (typeof value === "string" && !/^[\w/.+-]*$/.test(value)) refuseJob(`describes a video as "${value}"`);
    return value;
  });
}

export function refuseJob(what: string): never {
  throw new RecapkitError(
    "bad_request",
    `The job ${excerpt(what, 300)}, which no job of recapkit does. Check who can write to Redis.`,
  );
}
