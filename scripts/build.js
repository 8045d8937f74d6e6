// Bundles the CLI into one script that evaluates to a function, with V8's compiled form of it. See package/bin/ai.js.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'package/dist');

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ['package/lib/cli/main.ts'],
  write: false,
  bundle: true,
  minify: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  // Native, and optional.
  external: ['@lydell/node-pty'],
  // jsonc-parser's main file cannot be bundled.
  mainFields: ['module', 'main'],
  // Such a script has no import().
  supported: { 'dynamic-import': false },
});

// esbuild leaves regular expressions as they are, and the shim reads ASCII.
const code = outputFiles[0].text.replace(
  /[^\0-\x7f]/g,
  (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
);
const cacheName = `${createHash('sha256').update(code).digest('hex').slice(0, 16)}.cache`;
const source = `//${cacheName}\n(function(module,require){${code}\n})`;

// V8 would compile, and so cache, only the outermost function.
setFlagsFromString('--no-lazy');
const script = new Script(source, { filename: 'main.js' });
setFlagsFromString('--lazy');

// By rename, so that a command that starts meanwhile reads a whole file.
mkdirSync(dist, { recursive: true });
const files = { [cacheName]: script.createCachedData(), 'main.js': source };
for (const [name, content] of Object.entries(files)) {
  const draft = join(dist, `.${process.pid}.tmp`);
  writeFileSync(draft, content);
  renameSync(draft, join(dist, name));
}
for (const name of readdirSync(dist))
  if (!(name in files) && !name.startsWith('.')) rmSync(join(dist, name), { force: true });
