import { defineConfig, type Plugin } from "vite";

/**
 * KaTeX lists each font in three formats. Every browser that can run the app reads WOFF2, so the others are dropped.
 */
const onlyWoff2: Plugin = {
  name: "only-woff2",
  enforce: "pre",
  transform: (code, id) =>
    id.endsWith("katex.min.css") ? code.replace(/,url\([^)]+\.(?:woff|ttf)\) format\("\w+"\)/g, "") : undefined,
};

export default defineConfig({
  plugins: [onlyWoff2],
  logLevel: "warn",
  build: {
    outDir: "../../../dist/viewer/app",
    emptyOutDir: true,
    // The content security policy forbids data: URLs.
    assetsInlineLimit: 0,
    license: { fileName: "THIRD-PARTY-LICENCES.md" },
    chunkSizeWarningLimit: 800,
    rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
  },
});
