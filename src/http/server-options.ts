import { z } from "zod";
import { group, option, type SettingsOf } from "../support/options/declare.js";
import { abortSignal, nonEmptyText, noticeCallback, wholeNumber } from "../support/options/values.js";

/** What every server takes. */
export function serverOptions(defaultPort: number) {
  return group("Server", {
    port: option(wholeNumber(0, 65_535).default(defaultPort), { help: "0 takes any free one" }),
    host: option(nonEmptyText.default("127.0.0.1"), { help: "the address to listen on", value: "address" }),
    token: option(
      z
        .string()
        .prefault(() => process.env.RECAPKIT_TOKEN?.trim() ?? "")
        .refine((token) => /^[\x21-\x7e]*$/.test(token), "must be ASCII, with no spaces")
        .transform((token) => token || undefined),
      {
        help: "a bearer token that clients must send",
        value: "secret",
        shownDefault: "$RECAPKIT_TOKEN, which keeps it out of ps",
      },
    ),
    /** Closes the server. */
    signal: abortSignal,
    onNotice: noticeCallback,
  });
}

export type ServerSettings = SettingsOf<ReturnType<typeof serverOptions>>;
