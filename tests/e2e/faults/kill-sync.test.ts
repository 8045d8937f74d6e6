import { expect } from 'vitest';
import { commit } from '../../support/scripts.ts';
import { slow, type World } from '../../support/world.ts';
import { inside, testEveryStep, type Scenario } from './kill/scenario.ts';

/** One side commits, while the other has a version of a file that is in its index alone. */
async function committing(world: World, side: 'host' | 'sandbox'): Promise<Scenario> {
  await world.repo();
  const sandbox = await world.create('a');
  const run = {
    host: (script: string) => world.must(['sh', '-ec', script], { cwd: sandbox.worktree }),
    sandbox: (script: string) => inside(world, sandbox, script),
  };
  const other = side === 'host' ? 'sandbox' : 'host';
  await run[other]('echo staged > README.md; git add README.md; echo edited > README.md');
  let [before, tip, isDone] = ['', '', true];
  return {
    command: ['sync', 'a'],
    async arrange(round) {
      if (!isDone) await world.json(['sync', 'a']);
      [before = '', tip = ''] = (await run[side](`${commit(`file-${round}`)}; git rev-parse HEAD~ HEAD`)).split('\n');
    },
    async check() {
      const [here, there] = await Promise.all([
        run[side]('git rev-parse HEAD; git status --porcelain'),
        run[other]('git rev-parse HEAD; git diff --cached --name-only; git show :README.md; cat README.md'),
      ]);
      isDone = there.startsWith(tip);
      expect(here).toBe(`${tip}\n M README.md`);
      expect(there).toBe(`${isDone ? tip : before}\nREADME.md\nstaged\nedited`);
      return isDone;
    },
  };
}

testEveryStep('a sync to the host', (world) => committing(world, 'sandbox'));

testEveryStep('a sync to the sandbox', (world) => committing(world, 'host'));

slow('a sync that is killed amid a fetch, or amid its list of refs, harms nothing', async ({ world }) => {
  await world.repo();
  const sandbox = await world.create('a');
  // Whole, the line would go on with the commit that the branch must be at.
  await inside(world, sandbox, `git branch side; printf 'delete refs/heads/side' | sh /sandbox/host/sync-in`);
  expect(await inside(world, sandbox, `${commit('new')}; git branch --list side`)).toBe('side');
  world.write(`.git/refs/sandbox/${sandbox.id}/heads/a.lock`, '');
  expect(await world.json(['sync', 'a'])).toMatchObject({ status: 'to-host' });
});
