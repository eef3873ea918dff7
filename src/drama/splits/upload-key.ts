import { posix } from "node:path";
import { unescape as percentDecoded } from "node:querystring";

/** Sites with several URL forms for one video. Each pattern captures the id from a link's host, path and query. */
const SITES = {
  youtube:
    /^(?:youtu\.be\/|(?:\w+\.)?youtube(?:-nocookie)?(?:\.[a-z]+){1,2}\/(?:(?:shorts|embed|live|watch|v|e)\/(?!videoseries)|(?:.*[?&])vi?=))([\w-]{11})(?![\w-])/,
  bilibili: /^(?:\w+\.)?bilibili\.com\/.*?\b(BV\w{10}|av\d+)/,
  dailymotion: /^(?:dai\.ly\/|(?:\w+\.)?dailymotion\.com\/.*?video[/=])([a-z\d]+)/,
  vimeo: /^(?:\w+\.)?vimeo\.com\/(?:[^?]*\/)?(\d+)(?!\w)/,
  tiktok: /^tiktok\.com\/[^?]*\/(\d{15,})/,
  drive: /^drive\.google\.com\/(?:file\/d\/|.*[?&]id=)([\w-]+)/,
};

/** Query parameters for tracking, signing or player settings. They do not affect which video a link names. */
const IGNORED_PARAMETER =
  /^(?:(?:utm_|x-amz-|x-goog-|spm|share_)[\w-]*|fbclid|gclid|si|feature|ref|autoplay|download|dl|expires|signature|key-pair-id|policy)=|^(?:t|start)=\d[\dhms]*$/i;

/** A key that is equal for every form of one video's link or file name. It is for comparing, not for fetching. */
export function uploadKey(linkOrPath: string): string {
  if (/^[\w-]{11}$/.test(linkOrPath)) return `youtube ${linkOrPath}`;
  const link = /^[\w-]+(?:\.[\w-]+)+\//.test(linkOrPath) ? `https://${linkOrPath}` : linkOrPath;
  if (!/^https?:\/\//i.test(link) || !URL.canParse(link))
    return posix.normalize(linkOrPath.replaceAll("\\", "/")).normalize();
  const { host, pathname, search, searchParams } = new URL(link);
  const hostAndPath = host.replace(/^(?:www|m)\./, "") + percentDecoded(pathname).replace(/\/+/g, "/").normalize();
  for (const [site, pattern] of Object.entries(SITES)) {
    const id = pattern.exec(hostAndPath + percentDecoded(search))?.[1];
    // Each part of a Bilibili video has its own timeline.
    const part = site === "bilibili" ? ` ${searchParams.get("p") ?? 1}` : "";
    if (id) return `${site} ${id}${part}`;
  }
  const query = [...searchParams].map((pair) => pair.join("=")).filter((pair) => !IGNORED_PARAMETER.test(pair));
  return `${hostAndPath.replace(/\/$/, "")}?${query.sort().join("&")}`;
}
