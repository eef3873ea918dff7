import { statSync } from "node:fs";
import { z } from "zod";
import { nonEmptyText, numberFrom } from "../../../support/options.js";

/** How yt-dlp reaches a site. */
export interface DownloadOptions {
  /** A cookie file in Netscape's format. It is read, never written. */
  cookies?: string;
  /** A browser to take cookies from, as yt-dlp names it. */
  cookiesFromBrowser?: string;
  proxy?: string;
  /** Bytes a second for each download, such as `5M`. */
  limitRate?: string;
  /** The least pause between two uploads, in seconds; 5 by default. This machine's own servers get none. */
  sleep?: number;
  /** Seconds to wait out a rate limit before stopping; 3,600 by default. */
  maxWait?: number;
}

export const downloadOptions = {
  cookies: nonEmptyText
    .refine((path) => statSync(path, { throwIfNoEntry: false })?.isFile(), "no such file")
    .optional(),
  cookiesFromBrowser: nonEmptyText.optional(),
  proxy: z.string().optional(),
  limitRate: z
    .string()
    .regex(/^\d+(?:\.\d+)?[kmg]?$/i, "must be bytes a second, such as 500K or 5M")
    .optional(),
  sleep: numberFrom(0, 3600).default(5),
  maxWait: numberFrom(0, 86_400).default(3600),
};

export interface DownloadSettings extends DownloadOptions {
  sleep: number;
  maxWait: number;
  retries: number;
  maxHeight: number;
}

/** Cookies and a proxy's password must not enter a queue. Workers have their own. */
export function withoutAccess<Config extends { download: DownloadSettings }>(config: Config): Config {
  return withAccess(config, {});
}

export function withAccess<Config extends { download: DownloadSettings }>(
  config: Config,
  { cookies, cookiesFromBrowser, proxy }: DownloadOptions,
): Config {
  return { ...config, download: { ...config.download, cookies, cookiesFromBrowser, proxy } };
}

export function downloadSettings(all: DownloadSettings): DownloadSettings {
  const { cookies, cookiesFromBrowser, proxy, limitRate, sleep, maxWait, retries, maxHeight } = all;
  return { cookies, cookiesFromBrowser, proxy, limitRate, sleep, maxWait, retries, maxHeight };
}
