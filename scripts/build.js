import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = join(root, 'package/dist');
const STALE_CHUNK_MS = 30 * 60_000;

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: { main: 'package/lib/cli/main.ts' },
  outdir,
  write: false,
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // jsonc-parser's main file cannot be bundled, and execa's dependencies call require().
  mainFields: ['module', 'main'],
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
});

// A command that is running loads chunks lazily: write by rename, entry points last, and keep recent chunks.
const isChunk = ({ path }) => /-[A-Z0-9]{8}\.js$/.test(path);
for (const { path, contents } of outputFiles.toSorted((a, b) => isChunk(b) - isChunk(a))) {
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(outdir, `.${process.pid}.tmp`);
  writeFileSync(draft, contents);
  renameSync(draft, path);
}
const keepFor = process.env.npm_command === 'pack' ? 0 : STALE_CHUNK_MS;
for (const name of readdirSync(outdir)) {
  const path = join(outdir, name);
  const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (age >= keepFor && !outputFiles.some((file) => file.path === path)) rmSync(path, { force: true });
}
