export type Language = "en" | "zh";

interface LanguageInfo {
  /** The language's name in prompts. */
  name: string;
  /** Matches the language's codes in subtitle file names and track tags. */
  codes: RegExp;
  summaryRequest: string;
  shotLine: (number: number, text: string) => string;
}

export const LANGUAGES: Record<Language, LanguageInfo> = {
  en: {
    name: "English",
    codes: /^en/i,
    summaryRequest: "Tell what happens in this clip, and sum up its story.",
    shotLine: (number, text) => `Shot ${number}: ${text}`,
  },
  zh: {
    name: "Simplified Chinese",
    codes: /^(?:zh|ch|cmn|sc|tc|[简繁中])/i,
    summaryRequest: "请讲述这段视频的内容，并概括剧情。",
    shotLine: (number, text) => `镜头${number}：${text}`,
  },
};

/** Whether the start of a text is mainly Chinese. One Chinese character counts as three Latin letters. */
export function isChinese(text: string): boolean {
  let balance = 0;
  for (let at = 0; at < Math.min(text.length, 600); at++) {
    const code = text.charCodeAt(at);
    if (code >= 0x3400 && code <= 0x9fff) balance += 3;
    else if ((code | 32) >= 97 && (code | 32) <= 122) balance--;
  }
  return balance > 0;
}
