// Peak memory and decodes of `drama eval` from 200 to 2,000 questions, against a scripted model and judge.
// The baseline is what holding every clip's frames would take. It needs RECAPKIT_TEST_DATA and a POSIX shell.
import { execFile, execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { annotation } from "../test/support/annotations.js";
import { rollout } from "../test/support/scripted-drama.js";
import { startEvaluatedModel } from "../test/support/scripted-subject.js";
import { dataPath } from "../test/support/shared-data.js";
import { ffmpeg } from "../test/support/videos.js";
import { inScratchFolder } from "./scratch.js";

const QUESTIONS_PER_CLIP = 4;
const STORY = "Mara strides into the boardroom and drops the contract before Theo. ".repeat(40);
const REPORT_PEAK = "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

await inScratchFolder(async (folder) => {
  const [clip, log, shim] = ["clip.mp4", "calls", "bin/ffmpeg"].map((name) => join(folder, name));
  ffmpeg("-i", dataPath("video", "tears-of-steel-battle.webm"), "-t", 30, "-an", "-vf", "fps=4,scale=480:-2", clip);
  mkdirSync(join(folder, "bin"));
  const real = execFileSync("sh", ["-c", "command -v ffmpeg"], { encoding: "utf8" }).trim();
  writeFileSync(shim, `#!/bin/sh\necho "$@" >> '${log}'\nexec '${real}' "$@"\n`);
  chmodSync(shim, 0o755);

  let frameBytes = 0;
  const model = await startEvaluatedModel(
    ({ frames }, { seed }) => {
      frameBytes = (Buffer.concat(frames).length * 4) / 3;
      return rollout(STORY, `B, take ${seed}`);
    },
    { owner: "vllm", keeps: false },
  );
  const judge = await startEvaluatedModel(() => "<answer>1</answer>", { keeps: false });
  const results = [];
  for (const questions of [200, 600, 2000]) {
    const clips = questions / QUESTIONS_PER_CLIP;
    const home = join(folder, String(questions));
    mkdirSync(join(home, "clips"), { recursive: true });
    for (let at = 0; at < clips; at++) symlinkSync(clip, join(home, "clips", `v${at}.mp4`));
    // A clip's questions stand far apart in the file.
    const rows = Array.from({ length: questions }, (_, at) => ({
      ...annotation(0, {
        qid: `test_${at}`,
        video_id: `v${at % clips}`,
        stage: "test",
        caption: `${at % clips} ${STORY}`,
      }),
      ...(at < clips && { q_type: "OE", candidates: null, answer: "The guard" }),
    }));
    writeFileSync(join(home, "test.jsonl"), rows.map((row) => JSON.stringify(row)).join("\n"));
    writeFileSync(log, "");
    const startedAt = performance.now();
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      [
        ...["--import", REPORT_PEAK, "dist/cli/main.js", "drama", "eval", join(home, "test.jsonl"), "--json"],
        ...[...model.flags, "--judge-model", "judge", "--judge-url", judge.url, "--out", join(home, "out")],
      ],
      { env: { ...process.env, PATH: `${join(folder, "bin")}:${process.env.PATH}` } },
    );
    results.push({
      questions,
      clips,
      samples: JSON.parse(stdout).rows.written,
      decodes: readFileSync(log, "utf8").match(/mjpeg/g).length,
      peak_mb: Math.round(/peak (\d+)/.exec(stderr)[1] / 1000),
      all_frames_mb: Math.round((frameBytes * clips) / 1e6),
      seconds: Math.round((performance.now() - startedAt) / 1000),
    });
  }
  model.close();
  judge.close();
  console.table(results);
});
