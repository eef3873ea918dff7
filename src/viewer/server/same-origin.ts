import { isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { HttpError } from "../../http/errors.js";
import { hasToken, isLoopback } from "../../http/guards.js";

/**
 * Blocks requests from other websites. `Host` reveals DNS rebinding, and `Origin` or `Sec-Fetch-Site` reveals a
 * cross-site call. With a token, any host name is allowed (as a proxy needs), since another site lacks the token.
 */
export function sameOriginOnly({ host, token }: { host: string; token?: string }): MiddlewareHandler {
  const isOwnHost = (name: string): boolean =>
    isLoopback(name) ||
    (!isLoopback(host) &&
      (isIP(name.replace(/^\[|\]$/g, "")) > 0 || [host, hostname()].some((own) => own.toLowerCase() === name)));
  return async (context, next) => {
    const { req } = context;
    const url = new URL(req.url);
    if (token === undefined && !isOwnHost(url.hostname))
      throw new HttpError(
        403,
        "foreign_host",
        "Open the viewer at the address that it printed, or start it with --token.",
      );
    const origin = req.header("origin");
    const isForeign = origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === url.host);
    const isEmbedded =
      ["cross-site", "same-site"].includes(req.header("sec-fetch-site") ?? "") && req.path.startsWith("/api/");
    if (isForeign || isEmbedded) throw new HttpError(403, "foreign_origin", "Only the viewer's own pages may call it.");
    if (token !== undefined && !(await hasToken(context, token)))
      return context.text("Sign in with any name, and the viewer's token as the password.", 401, {
        "www-authenticate": 'Basic realm="recapkit"',
      });
    return next();
  };
}
