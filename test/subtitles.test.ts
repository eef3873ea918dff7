import { copyFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { probeVideo } from "../dist/drama/video/probe.js";
import { parseAss } from "../dist/drama/video/subtitles/ass.js";
import { toDialogue } from "../dist/drama/video/subtitles/cues.js";
import { parseSrt, parseVtt } from "../dist/drama/video/subtitles/srt-vtt.js";
import { readSubtitles } from "../dist/drama/video/subtitles.js";
import { buildDrama } from "../dist/index.js";
import { promptText } from "./support/scripted-vision.js";
import { ffmpeg } from "./support/videos.js";
import { visionModel, workspace } from "./support/workspace.js";

const VIDEO = "test/cases/drawing.mp4";
const SAID = ["Who took the ring?", "Not me, José & I left.", "Is 1 < 2 or 3 > 2?"];

const ASS = String.raw`[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:00.10,Default,,0,0,0,,Check the timing
Dialogue: 0,0:00:02.00,0:00:02.50,Ed,,0,0,0,,{\k20}Is {\kf30}1 < 2 or 3 > 2?{\alpha&HFF&} Not yet
Dialogue: 0,0:00:00.10,0:00:00.50,Default,,0,0,0,,{\p2}m 0 0 b 1 1 2 2 3 3{\c&HFF&}l 4 4
Dialogue: 0,0:00:00.10,0:00:00.50,Default,,0,0,0,fx,{\t(0,90,\fs9)}ka
Dialogue: 0,0:00:00.10,0:00:00.50,Default,,0,0,0,Banner;20,Visit our site
Dialogue: 0,0:00:00.10,0:00:00.50,Sign-Shop,,0,0,0,,{\pos(9,9)}OPEN
Dialogue: 0,0:00:00.10,0:00:00.50,OP1 Romaji,,0,0,0,,sora no uta
Dialogue: 0,0:00:00.50,0:00:01.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9{\p0\pos(1,2)\pbo3}Who took\Nthe\hring?{TL note: a pun}
Dialogue: 1,0:00:00.50,0:00:01.00,Default,,0,0,0,,{\blur3}Who took\Nthe ring?
Dialogue: 0,0:00:01.20,0:00:01.80,Default,Theo,0,0,0,,Not me, José & I left.
`;

const VTT = `WEBVTT - a title
Kind: captions

STYLE
::cue(.loud) { color: red }

REGION
id:low

NOTE written by
the translator

first
00:00.500 --> 00:01.000 line:10% region:low
<v.loud Mara Voss>Who <00:00.700><c.loud>took</c> the <ruby>ring<rp>(</rp><rt>yubiwa</rt><rp>)</rp></ruby>?</v>

NOTE between cues

second
00:00:01.200 --> 00:00:01.800
&lrm;Not me,&nbsp;<lang es>Jos&#233;</lang> &amp; I left.

00:02.000 --> 00:02.500
Is 1 &lt; 2 or 3 &gt; 2?

NOTE at the end
`;

const SRT = String.raw`1
00:00:00,100 --> 00:00:00,300
m 0 0 l 90 0 90 30 0 30

2
00:00:00,300 --> 00:00:00,400
♪ [door slams] ♪

3
00:00:00,500 --> 00:00:01,000 X1:10 X2:90 Y1:5 Y2:9
{\an8}<font color="#ff0000" face="Open Sans">Who took</font><br>the <B>ring</B>?

4
00:00:01,200 --> 00:00:01,800
{y:i}<span class="a">Not me,</span> Jos&eacute; &amp; I left.

5
00:00:02,000 --> 00:00:02,500
Is 1 < 2 or 3 > 2?
`;

const read = async (path) => readSubtitles(await probeVideo(path), { preferred: /^en/, encoding: "utf-8" });
const CUES = [
  [0.5, 1],
  [1.2, 1.8],
  [2, 2.5],
].map(([start, end], at) => ({ start, end, text: SAID[at] }));

describe("subtitles give only dialogue", { tags: "video" }, () => {
  it("in the prompts of a build", async () => {
    const model = await visionModel();
    await buildDrama({ input: VIDEO, out: workspace().path("out"), ...model.options });
    expect(promptText(model.asked("caption")[0])).toContain(
      "<subtitles>\nShot 1, 0:01.2: Who took the ring?\n</subtitles>",
    );
    expect(promptText(model.asked("cast")[0])).not.toContain("m 0 0");
  });

  it.each([
    ["ass", ASS],
    ["vtt", VTT],
    ["srt", SRT],
  ])("from a file of %s, and from such a track", async (format, text) => {
    const { path, write } = workspace();
    copyFileSync(VIDEO, path("ep.mp4"));
    write(`ep.${format}`, text.replaceAll("\n", "\r\n"));
    expect(await read(path("ep.mp4"))).toEqual(CUES);
    // Before version 6, ffmpeg stops reading at a style.
    const loose = write(`loose.${format}`, text.replace(/STYLE.*id:low\n\n/s, ""));
    ffmpeg("-i", VIDEO, "-i", loose, "-c", "copy", path("tracked.mkv"));
    expect(await read(path("tracked.mkv"))).toEqual(CUES);
  });

  it("from the full track, not that of signs and songs", async () => {
    const { path, write } = workspace();
    const inputs = [VIDEO, write("a.srt", SRT.replace("Who", "Shop")), write("b.srt", SRT)];
    const mapped = [...inputs.flatMap((file) => ["-i", file]), ...[0, 1, 2].flatMap((at) => ["-map", at])];
    ffmpeg(...mapped, "-c", "copy", "-metadata:s:s:0", "title=Signs & Songs", path("ep.mkv"));
    expect(await read(path("ep.mkv"))).toEqual(CUES);
  });

  it("and a script with none is no fault", async () => {
    const { path, write } = workspace();
    copyFileSync(VIDEO, path("ep.mp4"));
    write("ep.ass", ASS.replace(/^Dialogue.*(?:Who|Not).*\n/gm, ""));
    expect(await read(path("ep.mp4"))).toEqual([]);
  });
});

it("tells sounds from speech in brackets, and signs from sign language", () => {
  const said = (text) => toDialogue([{ start: 1, end: 2, text }]).length > 0;
  const speech = ["[Where is he?]", "[I must not tell]", "[He took the ring.]", "[他一定是在骗我]", "(Be quiet)"];
  const sounds = ["[Laughs.]", "[sighs] [door closes]", ">> [Music]", "- (DOOR SLAMS)", "(sighs)", "[音乐]"];
  expect([...speech, ...sounds].filter(said)).toEqual(speech);
  const line = (style, text) => parseAss(`Dialogue: 0,0:00:01.00,0:00:02.00,${style},,0,0,0,,${text}`)[0].text;
  expect([line("Sign Language", "Hello"), line("Default", "{\\alpha&HFF&\\1a&H00&}Hello")]).toEqual(["Hello", "Hello"]);
});

it("any words come through any markup unchanged", () => {
  const words = fc.array(fc.stringMatching(/^[A-Z][a-z,.?!']{0,8}$/), { minLength: 1 });
  const marked = (marks) => fc.tuple(words, fc.array(fc.constantFrom(...marks), { minLength: 1 }));
  const check = (marks, lines) =>
    fc.assert(
      fc.property(marked(marks), ([said, chosen]) => {
        const text = said.map((word, at) => chosen[at % chosen.length] + word).join(" ");
        expect(toDialogue(lines(text))).toEqual([{ start: 1, end: 2, text: said.join(" ") }]);
      }),
    );
  check(["{\\i1}", "{a note}", "{\\p1}m 1 2 l 3 4{\\p0}", "{\\t(0,5,\\alpha&HFF&)}"], (text) =>
    parseAss(`Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,${text}`),
  );
  for (const lines of [parseSrt, parseVtt])
    check(["<i>", "</b>", "<c.a>", "<00:01.500>", "{\\an8}", "&lrm;", "<rt>x</rt>"], (text) =>
      lines(`1\n00:00:01.000 --> 00:00:02.000\n${text}\n`),
    );
});
