import { expect } from 'vitest';
import { expectRefusal, expectSuccess } from '../../support/checks.ts';
import type { World } from '../../support/world.ts';
import { test } from './fixture.ts';

const RECIPE = '\ufeff# mine\r\nfrom debian:13\r\n\r\nRUN true \\\r\n && true';

const set = (world: World, input: string | Uint8Array) => world.ai(['image', 'set', '--file', '-'], { input });
const show = async (world: World) => (await world.ai(['image', 'show'])).stdout;

test('with no engine and no repository, a recipe is saved exactly, outlasts refusals, and is reset', async ({
  world,
}) => {
  const usual = await show(world);
  expect(usual).toMatch(/^FROM node:24-trixie-slim$/m);
  expectSuccess(await set(world, usual));
  expectSuccess(await world.ai(['image', 'set', '--file', world.write('recipe', RECIPE)]));
  expectRefusal(await set(world, 'FROM debian\nCOPY a b\n'), 'line 2: COPY is not allowed');
  expectRefusal(await set(world, `FROM debian\n${'# filler\n'.repeat(8000)}`), 'limit of 64 KiB');
  expectRefusal(await world.ai(['image', 'set', '--file', 'absent']), 'There is no file absent');
  expectRefusal(await world.ai(['image', 'set']), '--file', 2);
  expect(await show(world)).toBe(RECIPE);
  expect((await world.ai(['image', 'reset', '--dry-run'])).stdout).toBe('Would remove your recipe.\n');
  expect((await world.ai(['image', 'reset'])).stdout).toContain('Removed your recipe');
  expect(await show(world)).toBe(usual);
});

test('a recipe in UTF-16 is saved as UTF-8', async ({ world }) => {
  expectSuccess(await set(world, Buffer.from(RECIPE, 'utf16le')));
  expect(await show(world)).toBe(RECIPE.slice(1));
});

test("a repository's Dockerfile outranks the recipe there alone", async ({ world }) => {
  await world.repo({ files: { Dockerfile: 'FROM alpine\n' } });
  world.configure({ dockerfile: 'Dockerfile' }, 'repository');
  expect((await set(world, RECIPE)).stderr).toContain('sandbox.dockerfile is set here');
  expect(await show(world)).toBe('FROM alpine\n');
  await world.repo();
  expect(await show(world)).toBe(RECIPE);
});
