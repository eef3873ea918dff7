export type Language = "en" | "zh";

interface Wording {
  /** As prompts name it. */
  name: string;
  /** Matches its codes in the names and tracks of subtitles. */
  codes: RegExp;
  summaryRequest: string;
  shotLine: (number: number, text: string) => string;
}

export const LANGUAGES: Record<Language, Wording> = {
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

/** Whether a text is mainly Chinese, by its start. One character says about as much as three letters. */
export function isChinese(text: string): boolean {
  let lead = 0;
  for (let at = 0; at < Math.min(text.length, 600); at++) {
    const code = text.charCodeAt(at);
    if (code >= 0x3400 && code <= 0x9fff) lead += 3;
    else if ((code | 32) >= 97 && (code | 32) <= 122) lead--;
  }
  return lead > 0;
}
