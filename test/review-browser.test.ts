import { describe, expect, onTestFinished, test, vi } from "vitest";
import { settleReview } from "../dist/index.js";
import { findAccessibilityFaults, launch, openTab } from "./support/browser.js";
import { reviewer } from "./support/reviewer.js";
import { traces, workspace } from "./support/workspace.js";

describe("lapsed decisions in a browser", { tags: "browser" }, () => {
  test("they are listed, shown on their row, and decided one by one or at once", async () => {
    const space = workspace();
    vi.stubEnv("RECAPKIT_CACHE", space.path("cache"));
    const { out } = await space.build(traces(6), { meanBlockTokens: [200, 300], threads: 1 });
    const person = await reviewer(out);
    await person.edit(1, { memento_1: "The ledger holds 1000." });
    for (const number of [2, 3, 6]) await person.decide(number, "accept");
    await person.decide(4, "reject");
    await space.build(traces(5), { meanBlockTokens: [600, 900], threads: 1, out, overwrite: true });
    const waiting = async () => (await settleReview({ input: out })).lapsed.map(({ id }) => id);

    const browser = await launch();
    onTestFinished(() => browser.close());
    const page = await openTab(browser, (await reviewer(out)).url);
    const press = (name) => page.getByRole("button", { name }).click();
    await page.goto("/");
    await page.getByText("3 traces here changed after review").waitFor();
    expect(await findAccessibilityFaults(page)).toEqual([]);
    await press("Discard these decisions");
    await expect.poll(waiting).toEqual(["t0", "t1", "t2"]);
    await press("Keep the decisions");
    await page.getByText("On 1 row, an edit no longer fits").waitFor();
    await page.getByRole("link", { name: "List them" }).click();
    await page.getByRole("link", { name: "town 0" }).click();
    await page.getByText("The ledger holds 1000.").waitFor();
    expect(await findAccessibilityFaults(page)).toEqual([]);
    await press("Discard the decision");
    await page.getByRole("region", { name: "Lapsed decision" }).waitFor({ state: "detached" });
    expect([await waiting(), page.troubles]).toEqual([[], []]);
  });
});
