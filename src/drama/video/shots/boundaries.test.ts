import fc from "fast-check";
import { expect, it } from "vitest";
import { toShots } from "./boundaries.js";
import { analysisSize } from "./frame.js";
import { FrameAnalyzer, type FrameFeatures } from "./frame-analyzer.js";

const share = fc.double({ min: 0, max: 1, noNaN: true });
const level = fc.oneof(fc.nat(30), fc.nat(219));

const frameFeatures: fc.Arbitrary<FrameFeatures> = fc.record({
  structure: share,
  colour: share,
  fromBlack: level,
  fromWhite: level,
  later: fc.constant(undefined),
  dissolve: fc.option(fc.record({ score: share, radius: fc.integer({ min: 2, max: 30 }) }), { nil: undefined }),
});

it("covers the video with shots that have length, whatever the frames and their times", () => {
  const frames = fc.array(fc.tuple(frameFeatures, fc.integer({ min: -50_000, max: 400_000 })), {
    minLength: 1,
    size: "medium",
  });
  fc.assert(
    fc.property(frames, fc.integer({ min: 1, max: 20_000 }), (pairs, milliseconds) => {
      let time = 0;
      const times = pairs.map(([, gap]) => (time += gap));
      const features = pairs.map(([first]) => first);
      const shots = toShots(features, times, milliseconds / 1000);
      expect(shots.map(({ start }) => start)).toEqual([0, ...shots.slice(0, -1).map(({ end }) => end)]);
      expect(shots.at(-1)?.end).toBe(milliseconds / 1000);
      for (const { start, end } of shots) expect(end).toBeGreaterThan(start);
    }),
  );
});

it("finds every change of plain colour, at its frame's time rounded down, for any shape and rate", () => {
  const shape = fc.record({ width: fc.integer({ min: 2, max: 4000 }), height: fc.integer({ min: 2, max: 4000 }) });
  const plane = fc.constantFrom(16, 60, 128, 235);
  const colours = fc.uniqueArray(fc.tuple(plane, plane, plane), { minLength: 2, maxLength: 5, selector: String });
  const rates = fc.constantFrom(12, 24000 / 1001, 25, 30, 60);
  fc.assert(
    fc.property(shape, colours, rates, fc.integer({ min: 30, max: 80 }), (video, shots, rate, hundredths) => {
      const size = analysisSize(video);
      const pixels = size.width * size.height;
      const length = Math.ceil((rate * hundredths) / 100);
      const analyzer = new FrameAnalyzer(size, rate);
      for (const colour of shots) {
        const frame = new Uint8Array(3 * pixels).map((_, at) => colour[Math.floor(at / pixels)]);
        for (let count = 0; count < length; count++) analyzer.add(frame);
      }
      const times = analyzer.features.map((_, frame) => Math.round((frame * 1e6) / rate));
      const found = toShots(analyzer.features, times, times.length / rate);
      expect(found).toHaveLength(shots.length);
      found.forEach(({ start }, shot) => {
        const early = times[shot * length] - Math.round(start * 1e6);
        expect(early).toBeGreaterThanOrEqual(0);
        expect(early).toBeLessThan(1000);
      });
    }),
    { numRuns: 50 },
  );
});
