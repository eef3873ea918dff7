import { statSync } from "node:fs";
import { z } from "zod";
import { group, type OptionsOf, option, type SettingsOf } from "../../../support/options/declare.js";
import { nonEmptyText, numberFrom, optionalText } from "../../../support/options/values.js";

export const DOWNLOAD_HEADING = "Downloading (with yt-dlp)";

/** How yt-dlp reaches a site. */
export const downloadOptions = group(
  DOWNLOAD_HEADING,
  {
    cookies: option(
      nonEmptyText.refine((path) => statSync(path, { throwIfNoEntry: false })?.isFile(), "no such file").optional(),
      { help: "cookies in Netscape's format; the file is read, never written", value: "file" },
    ),
    cookiesFromBrowser: option(optionalText, {
      help: "take cookies from this browser, such as firefox or chrome",
      value: "name",
    }),
    proxy: option(z.string().optional(), { help: "an HTTP or SOCKS proxy", value: "url" }),
    limitRate: option(
      z
        .string()
        .regex(/^\d+(?:\.\d+)?[kmg]?$/i, "must be bytes a second, such as 500K or 5M")
        .optional(),
      { help: "bytes a second for each download, such as 5M", value: "rate" },
    ),
    sleep: option(numberFrom(0, 3600).default(5), { help: "least pause between downloads", value: "seconds" }),
    maxWait: option(numberFrom(0, 86_400).default(3600), {
      help: "wait out a rate limit for this long, then stop",
      value: "seconds",
    }),
  },
  { resume: "ignore" },
);

export type DownloadOptions = OptionsOf<typeof downloadOptions>;

export type DownloadSettings = SettingsOf<typeof downloadOptions> & { retries: number; maxHeight: number };

/** Removes the cookies and the proxy, which may hold secrets, before a config is queued. Workers use their own. */
export function withoutCredentials<Config extends { download: DownloadSettings }>(config: Config): Config {
  return withCredentials(config, {});
}

export function withCredentials<Config extends { download: DownloadSettings }>(
  config: Config,
  { cookies, cookiesFromBrowser, proxy }: DownloadOptions,
): Config {
  return { ...config, download: { ...config.download, cookies, cookiesFromBrowser, proxy } };
}

export function downloadSettings(all: DownloadSettings): DownloadSettings {
  const { cookies, cookiesFromBrowser, proxy, limitRate, sleep, maxWait, retries, maxHeight } = all;
  return { cookies, cookiesFromBrowser, proxy, limitRate, sleep, maxWait, retries, maxHeight };
}
