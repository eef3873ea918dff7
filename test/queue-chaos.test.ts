import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { queue, until } from "./support/queue.js";
import { HAS_MOUNTS, smallDisk } from "./support/small-disk.js";
import { driftingVideo } from "./support/videos.js";
import { model, readBuilt, readPublishedFiles, start, traces, workspace } from "./support/workspace.js";

const ROWS = Number(process.env.RECAPKIT_TEST_CHAOS_ROWS ?? 100);

const FAULTS = {
  "rate limit": { status: 429, error: { message: "Slow down." }, headers: { "retry-after-ms": "20" } },
  "server error": { status: 500, error: { message: "Oops." }, headers: { "retry-after-ms": "20" } },
  "cut-off reply": { text: "So x equals", finish: "length" },
  "hung connection": { hang: true },
};

describe.skipIf(!HAS_MOUNTS)("on workers (needs user namespaces)", { tags: "queue" }, () => {
  it("one run that suffers every fault gives the rows of an undisturbed one", async () => {
    const { build, write, path } = workspace();
    const input = write("in.jsonl", traces(ROWS, 4));
    const calm = await build(input, (await model()).options);

    const suffered = new Set();
    const script = ({ index }) => {
      const name = Object.keys(FAULTS)[index % 53];
      return name && suffered.add(name) && FAULTS[name];
    };
    const [redis, disk, server] = [
      await queue(),
      await smallDisk(path("disk")),
      await model({ script, latencyMs: 100 }),
    ];
    const flags = [
      "--format",
      "jsonl",
      "--json",
      "--workers",
      "4",
      "--timeout",
      "2",
      "--retries",
      "8",
      "--worker-timeout",
      "3",
    ];
    const coordinator = () => {
      const args = ["memento", "build", input, "--out", path("disk/out"), ...flags, ...server.flags, ...redis.flags];
      const started = start(args, { through: disk.inside });
      onTestFinished(() => started.child.kill("SIGKILL"));
      return started;
    };
    const { calls } = calm.report.usage;
    const someProgress = () => {
      const from = server.requests.length;
      return until(() => server.requests.length > from + calls / 12);
    };

    const workers = [redis.workerProcess(), redis.workerProcess()];
    const first = coordinator();
    for (const at of [0, 1]) {
      await someProgress();
      workers[at].child.kill("SIGKILL");
      workers.push(redis.workerProcess());
    }
    await someProgress();
    first.child.kill("SIGKILL");
    expect((await first.done).code).toBeNull();

    const second = coordinator();
    for (const losesData of [false, true]) {
      await someProgress();
      await redis.kill({ losesData });
      await sleep(300);
      await redis.start();
    }
    await someProgress();
    disk.fill();
    const stopped = await second.done;
    expect(stopped.stderr.match(/Redis is back/g)).toHaveLength(2);
    expect([stopped.code, JSON.parse(stopped.stdout).error.code]).toEqual([2, "disk_full"]);
    disk.free();

    const last = await coordinator().done;
    expect([last.code, JSON.parse(last.stdout).rows]).toEqual([0, calm.report.rows]);
    expect(readBuilt(`${disk.outside}/out`).rows).toEqual(calm.rows);
    expect(readPublishedFiles(`${disk.outside}/out`)["data/train.jsonl"]).toBe(
      readPublishedFiles(calm.out)["data/train.jsonl"],
    );
    expect(suffered.size).toBe(4);
    // Only calls that were in flight at one of the six blows are paid for twice.
    const good = server.requests.filter(({ index }) => index % 53 >= suffered.size);
    expect(good.length - calls).toBeLessThanOrEqual(6 * 8);
  });

  it("a video job stops, saying why, if no worker sees its folder", async () => {
    const [{ path }, redis] = [workspace(), await queue()];
    const disk = await smallDisk(path("disk"));
    redis.worker();
    const args = ["drama", "build", driftingVideo(path("a.mp4"), { seconds: 3 }), "--out", path("disk/out")];
    const { code, stderr } = await start([...args, ...redis.flags, "--worker-timeout", "3"], { through: disk.inside })
      .done;
    expect(code).toBe(2);
    expect(stderr).toMatch(/error: Worker .* does not see .* same paths on every machine/);
  });
});
