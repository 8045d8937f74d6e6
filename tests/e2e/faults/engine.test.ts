import { expect } from 'vitest';
import { expectRefusal } from '../../support/checks.ts';
import { engine } from '../../support/engine.ts';
import { ownEngine } from '../../support/own-engine.ts';
import { commit } from '../../support/scripts.ts';
import { openTerminal } from '../../support/terminal.ts';
import { slow, type World } from '../../support/world.ts';

const hasTestEngine = engine.network !== undefined;
const subjects = (world: World, branch = 'a') => world.git(world.cwd, 'log', '--format=%s', `main..${branch}`);

slow(
  'an engine that restarts, between commands or under one, costs no work and runs nothing twice',
  async ({ world }) => {
    await world.repo();
    const docker = await ownEngine(world, 'restarts');
    const { container, worktree } = await world.create('a');
    await world.engine('exec', container, 'sh', '-ec', `${commit('unseen')}; echo draft >notes`);
    await docker.stop();
    expectRefusal(await world.ai(['exec', 'a', 'true']), 'daemon is not running', 125);
    expectRefusal(await world.ai(['rm', 'a']), 'daemon is not running');
    expect(await subjects(world)).toBe('unseen');
    await docker.start();
    expect(await world.list()).toMatchObject([{ state: 'stopped', ahead: 1, dirty: 1 }]);

    for (const [name, end] of Object.entries({ stopped: docker.stop, crashed: () => docker.signal('SIGKILL') })) {
      const script = (file: string) => `echo ${name} >>${file}; sleep 600`;
      const command = world.ai(['exec', 'a', 'sh', '-ec', `${commit(name)}; ${script('piped')}`]);
      const terminal = openTerminal(world, ['ai', 'sandbox', 'exec', 'a', 'sh', '-c', script('typed')]);
      await expect.poll(() => ['piped', 'typed'].every((file) => world.read(worktree, file).includes(name))).toBe(true);
      await end();
      expect([(await command).exitCode, await terminal.exitCode]).not.toContain(0);
      await docker.start();
    }
    expect(await world.sh('a', 'cat notes piped typed')).toBe('draft\nstopped\ncrashed\nstopped\ncrashed');
    expect(await subjects(world)).toBe('crashed\nstopped\nunseen');
  },
  hasTestEngine,
);

slow(
  'no command waits for ever for an engine that hangs',
  async ({ world }) => {
    await world.repo();
    const docker = await ownEngine(world, 'hangs');
    const { container, worktree } = await world.create('outward');
    // Each of these waits under a lock, so each has a sandbox of its own.
    const [inward] = await Promise.all([world.create('inward'), ...['a', 'b', 'c'].map((name) => world.create(name))]);
    await Promise.all(['a', 'outward'].map((name) => world.sh(name, 'true')));
    await world.engine('exec', container, 'sh', '-ec', commit('unseen'));

    docker.signal('SIGSTOP');
    try {
      const terminals = ['a', 'outward'].map((name) => openTerminal(world, ['ai', 'sandbox', 'enter', name]));
      await world.git(inward.worktree, 'commit', '--allow-empty', '--message=on-host');
      const commands = ['exec a true', 'ls', 'create new', 'stop b', 'rm c', 'sync inward', 'forward a 8080'];
      const results = await Promise.all(
        [...commands, 'cp a:README.md copy', 'cp README.md a:copy'].map(async (line) => ({
          line,
          ...(await world.ai(line.split(' '))),
        })),
      );
      for (const { line, exitCode, stderr } of results) {
        expect(stderr, line).toMatch(/did not answer within 20 s.*Restart Docker/s);
        expect(exitCode, line).not.toBe(0);
      }
      for (const terminal of terminals) {
        expect(await terminal.exitCode).toBe(125);
        expect(terminal.text()).toContain('did not answer');
      }
    } finally {
      docker.signal('SIGCONT');
    }
    expect(await world.sh('inward', 'git log -1 --format=%s')).toBe('on-host');
    expect((await world.list()).map(({ state }) => state)).toEqual(Array(5).fill('running'));
    expect([await subjects(world, 'outward'), world.read(worktree, 'unseen')]).toEqual(['unseen', 'edited\n']);
  },
  hasTestEngine,
);
