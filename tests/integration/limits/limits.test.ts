import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { beforeAll, expect } from 'vitest';
import { expectSuccess } from '../../support/checks.ts';
import { PROJECT_ROOT, sharedWorld, test, type World } from '../../support/world.ts';

// Each case runs in a small heap. The long ones would take many minutes in quadratic time.

const HEAP_MB = 80;
const MIB = 2 ** 20;
const CONFIG = '.agents/.airc.json';
const TASK = '.agents/workspace/active/TASK-20250101-000000/task.md';
const reader = join(sharedWorld().root, 'read.cjs');

beforeAll(() => {
  const entryPoints = [join(PROJECT_ROOT, 'tests/integration/limits/read.ts')];
  buildSync({ entryPoints, outfile: reader, bundle: true, platform: 'node', mainFields: ['module', 'main'] });
});

/** A number is the size of a file of zeros. */
type Files = Record<string, string | number>;

async function read(world: World, kind: string, files: Files): Promise<string> {
  for (const [name, content] of Object.entries(files)) {
    if (typeof content === 'string') world.write(name, content);
    else truncateSync(world.write(name, ''), content);
  }
  const result = await world.run([process.execPath, `--max-old-space-size=${HEAP_MB}`, reader, kind]);
  expectSuccess(result);
  return result.stdout;
}

const filled = (unit: string, size = MIB - 1000) => unit.repeat(size / unit.length);
const times = (count: number, line: (n: number) => string, separator = '\n') =>
  Array.from({ length: count }, (_, n) => line(n)).join(separator);
const compose = (text: string) => ({ 'compose.yaml': text });
const services = (body: string) => times(199, (n) => `  s${n}: {image: a, ${body}}`);
const inside = (text: string) => ({ '.gemini/settings.json': '{}', 'inside/settings.json': text });

const REFUSED: [what: string, reader: string, files: () => Files, message: string][] = [
  ['a config of 1 GiB', 'config', () => ({ [CONFIG]: 1024 * MIB }), 'larger than the limit of 1 MiB'],
  ['a config of empty objects', 'config', () => ({ [CONFIG]: `[${filled('{},')}]` }), 'more than 50000 values'],
  ['YAML of short words', 'compose', () => compose(`[${filled('a,')}]`), 'more than 80000 words and marks'],
  ['YAML of open brackets', 'compose', () => compose(filled('[')), 'nested deeper than 64 levels'],
  ['YAML of errors', 'compose', () => compose(filled(']', 70_000)), 'not valid YAML'],
  ['YAML of errors in one list', 'compose', () => compose(`[${filled(',', 70_000)}]`), 'not valid YAML'],
  [
    'aliases that multiply',
    'compose',
    () => compose(`x-0: &a0 [a]\n${times(40, (n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`),
    'expands to more than 200000 values',
  ],
  [
    'aliases of a long key',
    'compose',
    () => compose(`x-a: &a\n  ? ${filled('k', MIB / 2)}\nx-b: [${'*a,'.repeat(10_000)}]`),
    'expands to more than 16 MiB',
  ],
  [
    'a large service that all extend',
    'compose',
    () => compose(`services:\n  base: {x-a: [${'~,'.repeat(10_000)}], image: a}\n${services('extends: base')}`),
    'hold more than 200000 values',
  ],
  [
    'a large env file that all name',
    'compose',
    () => ({ ...compose(`services:\n${services('env_file: vars')}`), vars: times(10_000, (n) => `NAME_${n}=value`) }),
    'past the limit of 4 MiB or 100000 lines in all',
  ],
  [
    'a long name that is misspelt',
    'compose',
    () => {
      const [used, declared] = [filled('a', 500_000), filled('b', 500_000)];
      return compose(`services: {a: {image: a, networks: [${used}]}}\nnetworks:\n  ? ${declared}`);
    },
    'not under the top-level networks',
  ],
  ['a task of 1 GiB', 'tasks', () => ({ [TASK]: 1024 * MIB }), 'larger than the limit of 4194304 bytes'],
  ['an alias file of 1 GiB', 'aliases', () => ({ 'aliases/sandbox.sh': 1024 * MIB }), 'limit of 1 MiB'],
  ["the host's settings of 1 GiB", 'settings', () => ({ '.codex/config.toml': 1024 * MIB }), 'limit of 8 MiB'],
  ['settings of empty objects', 'settings', () => inside(`{"a":[${filled('{},', 7 * MIB)}]}`), 'of 100000 values'],
  ['settings of open brackets', 'settings', () => inside('['.repeat(90_000)), 'deeper than the limit of 32 levels'],
  ['settings of junk', 'settings', () => inside(filled('x ', 7 * MIB)), "The sandbox's file is malformed"],
  [
    'deep settings',
    'settings',
    () => ({ '.codex/config.toml': `${'a.'.repeat(30_000)}a = 1` }),
    'deeper than the limit of 32 levels',
  ],
  [
    'settings of endless TOML tables',
    'settings',
    () => ({ '.codex/config.toml': `${'a.'.repeat(99_000)}a = 1` }),
    'limit of 30000 dots',
  ],
  [
    'a pyproject.toml of endless tables',
    'init',
    () => ({ 'pyproject.toml': `${filled('a.')}a = 1` }),
    'pyproject.toml: the file holds more than the limit of 30000 dots',
  ],
];

test.for(REFUSED)('refuses %s', async ([, kind, files, message], { world }) => {
  expect(await read(world, kind, files())).toContain(message);
});

const READ: [what: string, reader: string, files: () => Files, result: unknown][] = [
  ['a variable of colons', 'config', () => ({ 'config.json': `{"sandbox":{"env":["A=a://${filled(':')}"]}}` }), 1],
  [
    'YAML just below the limit',
    'compose',
    () => compose(`services: {a: {image: a}}\nx-a: [${'[],'.repeat(26_000)}]`),
    1,
  ],
  ['a task with a line of spaces', 'tasks', () => ({ [TASK]: `branch: a${filled(' ', 3 * MIB)}b` }), ['a'.padEnd(10)]],
  [
    'blank lines, open comments and a long range of versions',
    'init',
    () => ({
      'package.json': JSON.stringify({ engines: { node: times(80_000, (n) => `>=0.0.${n}`, ' ') } }),
      'requirements.txt': filled('\n'),
      'pom.xml': filled('<!--'),
    }),
    ['node24', 'python3', 'java21'],
  ],
  ['properties that name each other', 'init', () => ({ 'pom.xml': filled('<source>${source}</source>') }), ['java21']],
];

test.for(READ)('reads %s', async ([, kind, files, result], { world }) => {
  expect(JSON.parse(await read(world, kind, files()))).toEqual(result);
});

test('does not read a package.json that links to a device', async ({ world }) => {
  symlinkSync('/dev/zero', join(world.home, 'package.json'));
  expect(await read(world, 'engines', {})).toBe('[]\n');
});
