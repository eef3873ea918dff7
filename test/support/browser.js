import { spawnSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

const executablePath = spawnSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).stdout?.trim();

export const SCREENS = { laptop: { width: 1366, height: 800 }, phone: { width: 390, height: 800 } };

export const launch = () => chromium.launch({ executablePath });

/** Opens a tab. Its `troubles` list collects uncaught errors, breaches of the content policy, and requests to any other server. */
export async function openTab(browser, url, options = {}) {
  const context = await browser.newContext({ baseURL: url, viewport: SCREENS.laptop, ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && troubles.push(message.text()));
  page.on("request", (request) => {
    const asked = request.url();
    if (!asked.startsWith(url) && !asked.startsWith("data:")) troubles.push(`asked for ${asked}`);
  });
  return Object.assign(page, { troubles });
}

/** Returns the accessibility violations that axe rates serious or critical. */
export async function findAccessibilityFaults(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}
