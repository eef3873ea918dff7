import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { evaluateDrama, exportDrama, exportMementos, formatResponse, serveViewer } from "../dist/index.js";
import { findAccessibilityFaults, launch, openTab, SCREENS } from "./support/browser.js";
import { readJsonl } from "./support/shared-data.js";
import { driftingVideo } from "./support/videos.js";
import * as made from "./support/viewed-folders.js";
import { jsonl, model, start, traces, workspace } from "./support/workspace.js";

const MARKUP = '<img src="x" onerror="document.title=1"><script>document.title=1</script>';
const CAPTIONS = new URLSearchParams({
  reference: "Mara slaps Theo. Theo fires Mara. Iris hides Theo. Omar calls Iris.",
  caption: "Theo fires Mara. Mara slaps Theo.\n- Iris never hides Theo. Zed paints Quinn.",
});

describe("the viewer in a browser", { tags: "browser" }, () => {
  const root = mkdtempSync(join(tmpdir(), "recapkit-view-"));
  const at = (name) => join(root, "out", name);
  let [browser, viewer, scorer, tour] = [];

  beforeAll(async () => {
    vi.stubEnv("RECAPKIT_CACHE", join(root, "cache"));
    mkdirSync(at(""));
    const video = driftingVideo(join(root, "episode.mp4"), { seconds: 12, shot: 3 });
    writeFileSync(join(root, "in.jsonl"), jsonl([...traces(4), { id: "cut", problem: "Why?", response: "<think>So" }]));
    await made.mementoFolder(at("mementos"), join(root, "in.jsonl"));
    await made.sumsEvaluation(at("before"), 2);
    await made.sumsEvaluation(at("after"), 5);
    await made.videoFolder(at("drama"), video, { clipSeconds: 6 });
    scorer = await made.scriptedScorer();
    await made.videoEvaluation(at("watched"), at("drama"), { split: "train", ...scorer.options });
    made.doubtfulRepair(at("drama/clips"), video);
    made.trainingFolder(at("trained"));
    const captions = { reference: CAPTIONS.get("reference"), prediction: CAPTIONS.get("caption") };
    writeFileSync(join(root, "captions.jsonl"), jsonl([{ id: 1, ...captions, events: ["Mara slaps Theo."] }]));
    await evaluateDrama({ input: join(root, "captions.jsonl"), out: at("captions"), ...scorer.options });
    viewer = await serveViewer({ input: at(""), clips: at("drama/clips"), port: 0, ...scorer.options });
    browser = await launch();
    tour = await openTab(browser, viewer.url);
    await tour.goto("/");
  }, 200_000);

  afterAll(async () => {
    await Promise.all([browser?.close(), viewer?.close(), scorer?.close()]);
    rmSync(root, { recursive: true, force: true });
  });

  async function open(path, { url = viewer.url, ...options } = {}) {
    const page = await openTab(browser, url, options);
    onTestFinished(async () => {
      await page.context().close();
      expect(page.troubles).toEqual([]);
    });
    await page.goto(path);
    return page;
  }

  async function view(input) {
    const own = await serveViewer({ input, port: 0 });
    onTestFinished(own.close);
    return own;
  }

  function copyOf(name) {
    const copy = workspace().path(name);
    cpSync(at(name), copy, { recursive: true });
    return copy;
  }

  const sees = (page, text) => page.getByText(text).first().waitFor();
  const titles = (page) => page.locator("a[data-row]").allInnerTexts();
  const eventually = (read) => expect.poll(read, { timeout: 30_000 });

  test.each([
    ["/", "Compare two evaluations"],
    ["/mementos", "Most facts lost"],
    ["/mementos/overview", "Published medians"],
    ["/mementos/traces/2", "Reused later, but lost"],
    ["/mementos/failures", "in.jsonl"],
    ["/mementos/failures/1", "cut_off"],
    ["/drama", "Why does she strike"],
    ["/drama/overview", "Reasoning characters"],
    ["/drama/questions/1", /\d shots/],
    ["/drama/clips", "Fewest events"],
    ["/drama/clips/1", "Score a caption against it"],
    ["/drama/repairs/1", "Its neighbours disagree"],
    [`/align#${CAPTIONS}`, "claims give precision"],
    ["/captions", "Event recall"],
    ["/captions/samples/1", "The listed events"],
    ["/after", "95% interval"],
    ["/after/items", "Never right"],
    ["/after/items/1", "The cache peaks at"],
    ["/after/samples/12", "Answer found"],
    ["/watched/items/1", "Align its caption"],
    ["/compare?a=before&b=after", "3 higher in B, 0 lower, 3 the same"],
    ["/compare?a=before&b=after&items=3,3", "1: correct"],
    ["/trained", "Across: step"],
    ["/mementos/traces?q=nothing+has+this", "No trace matches."],
    ["/mementos/traces/99", "There is no trace 99"],
    ["/mementos/nothing", "No such page"],
  ])("%s shows, fits a phone, and has no serious fault in either theme", async (path, text) => {
    // One tab goes from page to page, since loading axe takes longer than running it.
    const page = tour;
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize(SCREENS.laptop);
    await page.evaluate("history.pushState(null, '', '/align')");
    await sees(page, "Paste a caption");
    await page.evaluate((to) => history.pushState(null, "", to), path);
    await sees(page, text);
    expect(await findAccessibilityFaults(page)).toEqual([]);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize(SCREENS.phone);
    await eventually(() => page.evaluate("document.documentElement.scrollWidth")).toBe(SCREENS.phone.width);
    expect([...(await findAccessibilityFaults(page)), ...page.troubles.splice(0)]).toEqual([]);
  });

  test("a list is searched, sorted and opened by keyboard, and its state is in the URL", async () => {
    const page = await open("/mementos");
    await sees(page, "4 traces");
    await page.keyboard.press("/");
    await page.keyboard.type("TOWN 2");
    await page.keyboard.press("Enter");
    await eventually(() => titles(page)).toEqual(["Count the stock of town 2."]);
    await page.reload();
    await sees(page, "1 of 4 traces");
    await page.getByRole("link", { name: "Most facts lost" }).press("Enter");
    await eventually(() => titles(page)).toEqual(["Count the stock of town 1."]);
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await page.locator(".side:not(.memento) mark", { hasText: "1107" }).first().waitFor();
    await page.keyboard.press("?");
    await page.getByRole("dialog", { name: "Keys" }).waitFor();
    expect(await findAccessibilityFaults(page)).toEqual([]);
    await page.keyboard.press("Escape");
    await page.keyboard.press("l");
    await page.waitForURL(/traces\?sort=-lost/);
    await page.locator("a[data-row]:focus").waitFor();
  });

  test("moving along the cache plot shows what the model can still see", async () => {
    const page = await open("/mementos/traces/1");
    const slider = page.getByRole("slider", { name: "Tokens written" });
    await slider.press("End");
    await sees(page, /the cache holds \d+: the problem, mementos 1 to \d and the answer so far/);
    expect(await page.locator(".side.evicted").count()).toBe(await page.locator("[data-block]").count());
    await slider.press("Home");
    await slider.press("ArrowRight");
    await sees(page, "the problem and block 1 so far");
    await page.keyboard.press("b");
    await page.locator(".gap").first().waitFor();
    await sees(page, /Judge: \d+ of 10/);
  });

  test("a review by keyboard survives a restart, and changes the export", async () => {
    const folder = copyOf("mementos");
    const first = start(["view", folder, "--port", "0", "--json"]);
    onTestFinished(() => first.child.kill("SIGKILL"));
    await eventually(first.printed).toContain("url");
    const page = await open("/mementos/traces/1", { url: JSON.parse(first.printed()).url });
    for (const [town, key] of [..."arr"].entries()) {
      await sees(page, `Count the stock of town ${town}.`);
      await page.keyboard.press(key);
    }
    await sees(page, "Count the stock of town 3.");
    await page.keyboard.press("u");
    await sees(page, "Count the stock of town 2.");
    await page.keyboard.press("e");
    const editor = page.getByRole("textbox", { name: "Memento 1" });
    await editor.fill("<|block_end|>");
    await page.keyboard.press("Control+Enter");
    await sees(page, "A memento cannot hold");
    expect(await findAccessibilityFaults(page)).toEqual([]);
    await editor.fill("A rare total of 1200.");
    await page.keyboard.press("Control+Enter");
    await page.getByRole("button", { name: "Edit memento 1" }).waitFor();
    first.child.kill("SIGKILL");
    await sees(page, "server does not answer");

    const again = await open("/", { url: (await view(folder)).url });
    await sees(again, "4 traces");
    expect(await again.locator(".title .badge").allInnerTexts()).toEqual(["accepted", "rejected", "edited"]);
    const out = join(folder, "../sft");
    const report = await exportMementos({ input: folder, to: "trl", out });
    expect(report.review).toEqual({ accepted: 1, rejected: 1, edited: 1, unmatched: 0 });
    const rows = readJsonl(join(out, "train.jsonl")).map(({ messages }) => messages.map(({ content }) => content));
    expect(rows.map(([problem]) => problem.at(-2))).toEqual(["0", "2", "3"]);
    expect(rows[1][1]).toContain("<|summary_start|>A rare total of 1200.<|summary_end|>");
  });

  /** Types on while the save that `key` starts is held, and lets it end only after the keys are live again. */
  async function outrun(page, key) {
    // The save is held inside the page, because Playwright's interception can start too late to catch it.
    await page.evaluate(() => {
      const send = window.fetch;
      window.fetch = (url, init) => {
        if (init?.method !== "POST") return send(url, init);
        window.fetch = send;
        return new Promise((resolve) => Object.assign(window, { releaseSave: () => resolve(send(url, init)) }));
      };
    });
    await page.keyboard.press(key);
    await page.waitForFunction(() => "releaseSave" in window);
    await page.keyboard.type("rare");
    await sees(page, "Too quick");
    await page.waitForTimeout(1000);
    await page.evaluate(() => window.releaseSave());
  }

  test("keys that outrun the page decide nothing, and an edit or a verdict can be gone back to", async () => {
    const folder = copyOf("mementos");
    const page = await open("/mementos/traces/1?review=unreviewed", { url: (await view(folder)).url });
    await sees(page, "1 of 4");
    await outrun(page, "a");
    await sees(page, "1 of 3");
    expect(await page.locator(".toast:not(.bad)").allInnerTexts()).toEqual([]);
    expect(readJsonl(join(folder, "recapkit-review.jsonl"))).toMatchObject([{ action: "accept", row_id: "t0" }]);
    await page.getByRole("link", { name: "Previous" }).press("Enter");
    await sees(page, "Count the stock of town 0.");

    await page.getByRole("button", { name: "Edit memento 1" }).press("Enter");
    await page.getByRole("textbox").fill("Half a thought");
    await page.reload();
    await page.getByRole("button", { name: "Edit memento 1" }).press("Enter");
    expect(await page.getByRole("textbox").inputValue()).toBe("Half a thought");
  });

  test("a slow undo does not hide that keys were refused", async () => {
    const page = await open("/mementos/traces/1", { url: (await view(copyOf("mementos"))).url });
    await sees(page, "1 of 4");
    await page.keyboard.press("a");
    await sees(page, "2 of 4");
    await outrun(page, "u");
    await sees(page, "1 of 4");
    expect(await page.locator(".toast:not(.bad)").allInnerTexts()).toEqual([]);
  });

  test("a question is edited and another rejected, and the export follows", async () => {
    const folder = copyOf("drama");
    const exported = async (name) => {
      await exportDrama({ input: folder, to: "ms-swift", out: join(folder, "..", name) });
      return readJsonl(join(folder, "..", name, "sft.jsonl")).map((row) => JSON.stringify(row));
    };
    const before = await exported("before");
    const page = await open("/drama/questions/2", { url: (await view(folder)).url });
    await sees(page, "She is angry.");
    await page.keyboard.press("e");
    await page.getByRole("textbox", { name: "Question" }).fill("What enrages her?");
    await page.keyboard.press("Control+Enter");
    await page.locator(".lead", { hasText: "What enrages her?" }).waitFor();
    await page.keyboard.press("j");
    await page.locator(".lead", { hasText: "(2," }).waitFor();
    await page.keyboard.press("r");
    await sees(page, /^Rejected/);
    const after = await exported("after");
    expect(after).toHaveLength(before.length - 1);
    expect(after[1]).toContain("What enrages her?");
    expect(after[2]).toBe(before[3]);
  });

  test("a doubtful re-upload plays, is confirmed, and is doubtful again after an undo", async () => {
    const folder = copyOf("drama");
    const status = () => readJsonl(join(folder, "clips/repairs.jsonl"))[0].status;
    const page = await open("/drama/repairs/1", { url: (await view(folder)).url });
    await eventually(() => page.locator("video").evaluate((video) => video.readyState > 0 && video.currentTime)).toBe(
      2,
    );
    await page.keyboard.press("a");
    await sees(page, "Accepted video_00007");
    expect(status()).toBe("accepted");
    await page.keyboard.press("u");
    await sees(page, "Undone");
    expect(status()).toBe("doubtful");
  });

  test("a clip plays from a shot, and a pasted caption is scored against its graph", async () => {
    const page = await open("/drama/clips/1");
    await page.getByRole("button", { name: "2: shot at 0:03" }).press("Enter");
    await eventually(() =>
      page.locator("video").evaluate((video) => video.readyState > 1 && Math.round(video.currentTime)),
    ).toBe(3);
    await page.getByRole("link", { name: "Score a caption against it" }).press("Enter");
    await page.getByRole("textbox", { name: "Caption to score" }).fill("Mara slaps Theo.");
    await page.keyboard.press("Control+Enter");
    await eventually(() => page.locator(".headline dd").first().innerText()).toBe("1.000");
  });

  test("an alignment marks each claim in the text as it was pasted, and leads to its evidence", async () => {
    const page = await open(`/align#${CAPTIONS}`);
    await sees(page, "claims give precision");
    const side = (name) => page.getByRole("region", { name, exact: true });
    const withoutNumbers = (text) => text.replace(/\d/g, "");
    const marked = async (name, look) =>
      (await side(name).locator(`.claim.${look}`).allInnerTexts()).map(withoutNumbers);
    expect(withoutNumbers(await side("Caption").locator(".prose").innerText())).toBe(CAPTIONS.get("caption"));
    expect(await marked("Reference", "missing")).toEqual([expect.stringContaining("Omar calls Iris")]);
    expect(await marked("Caption", "contradicted")).toEqual([expect.stringContaining("Iris never hides Theo")]);
    await side("Caption").locator(".claim.contradicted").focus();
    await eventually(() => marked("Reference", "evidence")).toContainEqual(expect.stringContaining("Iris hides Theo"));
  });

  test("under the saga profile, an alignment shows two graphs and their links", async () => {
    const own = await serveViewer({ input: at("captions"), port: 0, ...scorer.options, profile: "saga" });
    onTestFinished(own.close);
    const page = await open(`/align#${CAPTIONS}`, { url: own.url });
    await sees(page, "Missing links");
    expect([await page.locator(".timeline").count(), await page.locator(".claim").count()]).toEqual([2, 0]);
  });

  test("maths and code are set, and markup stays text", async () => {
    const text = `Take $x^2$ and $\\href{javascript:alert(1)}{y}$. ${MARKUP}\n\n\`\`\`python\nreturn "${MARKUP}"\n\`\`\`\nDone.`;
    const response = formatResponse({ blocks: [{ text, summary: MARKUP }], answer: "[a](javascript:alert(1))" });
    const file = workspace().write("rows.jsonl", [{ id: MARKUP, problem: MARKUP, source: MARKUP, response }]);
    const page = await open("/", { url: (await view(file)).url });
    await eventually(() => titles(page)).toEqual([MARKUP]);
    await page.locator("a[data-row]").click();
    await page.locator(".katex").first().waitFor();
    expect(await page.locator(".hljs-keyword").innerText()).toBe("return");
    expect(await page.locator(".memento .prose").innerText()).toBe(MARKUP);
    expect(await page.locator("main :is(img, script, .prose a)").count()).toBe(0);
  });

  test("the rows of a running job appear as they are made", async () => {
    const space = workspace();
    let release = () => {};
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const server = await model({ script: ({ prompt }) => (prompt.includes("1300") ? held : undefined) });
    const job = start([
      "memento",
      "build",
      space.write("in.jsonl", traces(4)),
      "--out",
      space.path("live"),
      ...server.flags,
    ]);
    onTestFinished(() => job.child.kill("SIGKILL"));
    await eventually(() => server.requests.length).toBeGreaterThan(0);
    const page = await open("/", { url: (await view(space.path("live"))).url });
    await sees(page, "3 traces");
    await sees(page, "running");
    release();
    await sees(page, "4 traces");
  });

  test("the chosen theme outlasts a reload", async () => {
    const page = await open("/");
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    await page.getByRole("button", { name: "Dark theme" }).press("Enter");
    await page.reload();
    await sees(page, "Light theme");
    expect(await background()).not.toBe(light);
  });
});
