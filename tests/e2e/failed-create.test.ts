import { expect } from 'vitest';
import { expectCommitOnHost, expectRefusal, expectSuccess, footprint } from '../support/checks.ts';
import { failContainerCreation, holdContainerCreation } from '../support/engine-spy.ts';
import { commit } from '../support/scripts.ts';
import { test, type World } from '../support/world.ts';

/** Nothing listens on this port, so the pull fails at once. */
const UNAVAILABLE = '127.0.0.1:1/missing:1';

async function expectCreateToWork(world: World): Promise<void> {
  const sandbox = await world.create('a');
  await world.sh('a', commit('second-try'));
  await expectCommitOnHost(world, sandbox, 'second-try');
  expect(await world.containers()).toHaveLength(1);
}

async function interruptCreate(world: World, when: 'before' | 'after', signal: NodeJS.Signals) {
  const hold = await holdContainerCreation(world, when);
  const create = world.start(['ai', 'sandbox', 'create', 'a']);
  await hold.reached();
  create.kill(signal);
  hold.release();
  return await create;
}

test.for(['image', 'baseImage'])(
  'an %s that cannot be had leaves nothing, and a second try works',
  async (key, { world }) => {
    await world.repo();
    const before = await footprint(world);
    world.configure({ [key]: UNAVAILABLE });
    expectRefusal(await world.ai(['create', 'a']), UNAVAILABLE);
    expect(await footprint(world)).toEqual(before);
    world.configure({});
    await expectCreateToWork(world);
  },
);

test('a container that cannot be made leaves nothing, but a branch that was there stays', async ({ world }) => {
  await world.git(await world.repo(), 'branch', 'a');
  const before = await footprint(world);
  await failContainerCreation(world);
  expectRefusal(await world.ai(['create', 'a']), 'no space left on device');
  expect(await footprint(world)).toEqual(before);
});

test.for(['before', 'after'] as const)('Ctrl-C %s the container starts undoes the create', async (when, { world }) => {
  await world.repo();
  const before = await footprint(world);
  expect((await interruptCreate(world, when, 'SIGINT')).exitCode).toBe(130);
  expect(await footprint(world)).toEqual(before);
});

test.for(['before', 'after'] as const)(
  'a create killed %s the container starts is finished by the next',
  async (when, { world }) => {
    await world.repo();
    await interruptCreate(world, when, 'SIGKILL');
    await expectCreateToWork(world);
  },
);

test.for(['ls', 'rm a'])('a killed create is undone by the next command: %s', async (command, { world }) => {
  await world.repo();
  const before = await footprint(world);
  await interruptCreate(world, 'after', 'SIGKILL');
  expectSuccess(await world.ai(command.split(' ')));
  expect(await footprint(world)).toEqual(before);
});
