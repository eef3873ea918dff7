import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { WorkerTask } from "../../../jobs/worker/worker-task.js";
import { isLink } from "../../annotations/clip.js";
import { requireFfmpeg } from "../../video/ffmpeg.js";
import { withCredentials } from "../download/options.js";
import { SEARCH_MAP, type SearchConfig } from "./search-candidate.js";

export const workerTask: WorkerTask<SearchConfig> = {
  async run(config, { defaults, worker, use }) {
    await requireFfmpeg();
    const scratch = await mkdtemp(join(tmpdir(), "recapkit-"));
    await use({
      ...defaults,
      scratch,
      config: withCredentials(config, worker),
      map: SEARCH_MAP,
      sharedPaths: ({ source }) => (isLink(source) ? [] : [source]),
    }).finally(() => rm(scratch, { recursive: true, force: true }));
  },
};
