import { expect, onTestFinished, test } from "vitest";
import { serveViewer } from "../dist/index.js";
import { findAccessibilityFaults, launch, openTab } from "./support/browser.js";
import { GRAPH, rewardServer, STORY } from "./support/reward-server.js";
import { trainingFolder } from "./support/viewed-folders.js";
import { workspace } from "./support/workspace.js";

const MARKUP = '<img src="x" onerror="document.title=1">';
const REFERENCE = { video_id: "v0", question: `Who sues? ${MARKUP}`, options: ["A. Theo", "B. Mara"], answer: "B" };
const CAPTIONS = [STORY, "Theo slaps Mara. Odile sings."];

/** A training with two sampled steps, as Python writes them. In the second, one caption was not scored. */
async function training() {
  const space = workspace();
  const responses = CAPTIONS.map((text) => `<caption>${text}</caption><think>${MARKUP}</think><answer>B</answer>`);
  const requests = responses.map((response) => ({ response, ground_truth: "B", graph: GRAPH }));
  const results = await (await rewardServer()).many(requests, { explain: true });
  const failures = [{ part: "caption", cause: "classifier_failed", message: "It is down." }];
  const failed = { reward: null, format: 1, accuracy: 1, caption: null, failures, notes: [] };
  const line = (step, at, result = results[at]) => ({
    ...{ format: "recapkit-rollouts", format_version: 1, step, rollout: at + 1 },
    ...{ reference: REFERENCE, response: responses[at], result },
  });
  const lines = [line(1, 0), line(1, 1), line(9, 0), line(9, 1, failed)];
  trainingFolder(space.path("trained"));
  space.write("trained/rollouts.jsonl", lines);
  const steps = [1, 2, 3, 2].map((step, at) => ({ stage: "rl", step, caption: 0.5, precision: at / 4, recall: null }));
  space.write("trained/metrics.jsonl", steps);
  return { ...space, lines, results };
}

async function view(input) {
  const { url, close } = await serveViewer({ input, port: 0 });
  onTestFinished(close);
  return { url, get: async (path) => (await fetch(`${url}/api/folders/${path}`)).json() };
}

test("the viewer draws a training's caption metrics, and opens an adapter's sample alone", async () => {
  const { path, write, lines, results } = await training();
  const file = write("trl/sample.jsonl", [...lines, { ...lines[0], format_version: 2 }, { ...lines[0], result: 1 }]);
  const { get } = await view([path("trained"), file]);
  const charts = (await get("trained/overview")).panels.filter(({ chart }) => chart);
  expect(charts.map(({ title }) => title)).toEqual(["Caption reward", "Precision"]);
  expect(charts[1].chart.series[0].points.map(([, value]) => value)).toEqual([0, 0.75, 0.5]);

  const { rows } = await get("sample.jsonl/tables/rollouts");
  expect(rows.map(({ cells }) => cells.fault ?? cells.remark ?? cells.recall)).toEqual([
    ...[0, 1, 0].map((at) => results[at].recall),
    ...["classifier_failed", "newer_format", "bad_format"],
  ]);
});

test("a training's rollouts open in a browser, with their claims and their group", { tags: "browser" }, async () => {
  const { url } = await view((await training()).path("trained"));
  const browser = await launch();
  onTestFinished(() => browser.close());
  const page = await openTab(browser, url);
  await page.goto("/trained/rollouts");
  await page.getByRole("link", { name: CAPTIONS[1] }).first().click();
  await page.getByRole("heading", { name: "Step 1" }).waitFor();
  await page.getByRole("region", { name: "The reward" }).getByText("Precision", { exact: true }).waitFor();
  await page.getByText(REFERENCE.question).waitFor();
  const group = page.getByRole("navigation", { name: "this prompt's rollouts" }).getByRole("link");
  await group.nth(1).waitFor();
  expect(await group.count()).toBe(2);
  expect(await findAccessibilityFaults(page)).toEqual([]);
  await group.first().click();
  await page.getByText(`<caption>${STORY}`).waitFor();

  await page.goto("/trained/rollouts/4");
  await page.getByText("The caption has no score (classifier_failed): It is down.").waitFor();
  expect([await page.locator("main img").count(), page.troubles]).toEqual([0, []]);
});
