import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT_ROOT } from '../../create-world.ts';

const SDK = join(PROJECT_ROOT, 'node_modules/modal');

/** The SDK's own service definitions. It does not export them, so they come from a copy that does. */
export async function serviceDefinitions() {
  const { version } = JSON.parse(readFileSync(join(SDK, 'package.json'), 'utf8'));
  const copy = join(PROJECT_ROOT, `node_modules/.cache/modal-fake/${version}.mjs`);
  if (!existsSync(copy)) {
    const draft = `${copy}.${process.pid}`;
    mkdirSync(dirname(copy), { recursive: true });
    const source = readFileSync(join(SDK, 'dist/index.js'), 'utf8');
    writeFileSync(draft, `${source}\nexport { ModalClientDefinition, TaskCommandRouterDefinition };\n`);
    renameSync(draft, copy);
  }
  const { ModalClientDefinition, TaskCommandRouterDefinition } = await import(copy);
  return { control: ModalClientDefinition, router: TaskCommandRouterDefinition };
}
