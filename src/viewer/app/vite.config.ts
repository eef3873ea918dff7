import { defineConfig, type Plugin } from "vite";

/** Keeps only the WOFF2 of KaTeX's three font formats, since every browser that can run the app reads it. */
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
