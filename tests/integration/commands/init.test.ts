import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { expectRefusal, expectSuccess } from '../../support/checks.ts';
import { test } from './fixture.ts';

const CONFIG = '.agents/.airc.json';
const files = {
  'package.json': '{"dependencies": {"a": "1"}}',
  'package-lock.json': '',
  '.gitignore': 'node_modules/',
};

test('what init writes is trusted, and a dry run writes nothing', async ({ world }) => {
  await world.repo({ files });
  const added = { runtimes: ['node24'], setup: 'npm ci' };
  expect(await world.json(['init', '--dry-run'])).toMatchObject({ added, written: false });
  expect([existsSync(join(world.cwd, '.agents')), existsSync(world.stateRoot)]).toEqual([false, false]);
  expectSuccess(await world.ai(['init']));
  expect(JSON.parse(world.read(CONFIG))).toEqual({ sandbox: added });
  expectSuccess(await world.ai(['trust']));
  expect(await world.json(['init'])).toMatchObject({ kept: ['runtimes', 'setup'], written: false });
});

test('values in the file stay, and stay unapproved, even one that init would write', async ({ world }) => {
  await world.repo({ files });
  world.configure({ setup: 'npm ci', env: ['SECRET'] }, 'repository');
  expect(await world.json(['init'])).toMatchObject({ kept: ['setup'], pending: ['env.SECRET', 'setup'] });
  expectRefusal(await world.ai(['trust']), /env\.SECRET[^]*npm ci/);
});

test.for(['utf8', 'utf16le'] as const)(
  'a config in %s keeps its encoding and its mark',
  async (encoding, { world }) => {
    await world.repo();
    const path = world.write(CONFIG, Buffer.from('\ufeff{\r\n  "org": "é" // ours\r\n}\r\n', encoding));
    expectSuccess(await world.ai(['init']));
    expect(readFileSync(path, encoding)).toBe(
      '\ufeff{\r\n  "org": "é", // ours\r\n  "sandbox": {\r\n    "runtimes": ["node24"]\r\n  }\r\n}\r\n',
    );
  },
);

test('init writes through no link that leaves the repository', async ({ world }) => {
  await world.repo();
  symlinkSync(world.home, join(world.cwd, '.agents'));
  expectRefusal(await world.ai(['init']), 'will not write through it');
  expect(existsSync(join(world.home, '.airc.json'))).toBe(false);
});
