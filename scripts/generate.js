// Writes the files that are made from the source: schema.json and the reference part of docs/commands.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const MARKER = '<!-- The rest is generated from the command table by `npm run generate`. -->\n';
const at = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

async function importSource(path) {
  const options = { bundle: true, write: false, format: 'esm', platform: 'node', mainFields: ['module', 'main'] };
  // Commands load lazily, and are not needed here.
  const { outputFiles } = await build({ ...options, entryPoints: [at(path)], external: ['../../commands/*'] });
  const prelude = `import{createRequire}from'node:module';const require=createRequire(${JSON.stringify(import.meta.url)});`;
  return import(
    `data:text/javascript,${encodeURIComponent(`${prelude}${outputFiles[0].text}\n//# sourceURL=${path}`)}`
  );
}

const { commandReference } = await importSource('package/lib/cli/reference.ts');
const [introduction] = readFileSync(at('docs/commands.md'), 'utf8').split(MARKER);
writeFileSync(at('docs/commands.md'), `${introduction}${MARKER}\n${commandReference()}`);

const { jsonSchema } = await importSource('package/lib/config/json-schema.ts');
writeFileSync(at('schema.json'), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
