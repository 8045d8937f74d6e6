import { join } from 'node:path';
import { cachePrefix } from '../../../package/lib/sandbox/features/package-cache.ts';
import type { World } from '../create-world.ts';
import { farDocker, farSetting, sshConfig, sshdAddress } from './ssh-host.ts';
import { Line } from './ssh-line.ts';
import type { Target } from './target.ts';

const lines = new WeakMap<World, Line>();

export function lineOf(world: World): Line {
  const line = lines.get(world);
  if (!line) throw new Error('This world is not connected to the ssh host.');
  return line;
}

/** The world's ssh config. In it, the first value of a setting counts. */
export const configOf = (world: World): string => join(world.home, '.ssh', 'config');

const ours = (world: World) => `--filter=label=ai-sandbox.state=${world.stateRoot}`;
const containers = (world: World, ...flags: string[]) => farDocker('ps', ours(world), '--format={{.Names}}', ...flags);
const named = (kind: string, world: World) => farDocker(kind, 'ls', ours(world), '--format={{.Name}}');

async function clear(world: World): Promise<void> {
  const remove = async (command: string[], names: string[]) => names.length > 0 && farDocker(...command, ...names);
  await remove(['rm', '--force', '--volumes'], await containers(world, '--all'));
  await remove(['network', 'rm'], await named('network', world));
  const caches = await farDocker('volume', 'ls', '--quiet', `--filter=name=${cachePrefix(world.stateRoot)}`);
  await remove(['volume', 'rm', '--force'], [...caches, ...(await named('volume', world))]);
}

export const target: Target = {
  id: 'ssh',
  async connect(world) {
    const line = new Line(sshdAddress());
    lines.set(world, line);
    world.write(configOf(world), `Host far\nHostName 127.0.0.1\nPort ${await line.open()}\n${sshConfig()}`, 0o600);
    // ssh finds its config by the account's home, not by HOME.
    world.write(join(world.bin, 'ssh'), `#!/bin/sh\nexec /usr/bin/ssh -F '${configOf(world)}' "$@"\n`, 0o755);
    world.onDispose(() => clear(world).finally(() => line.close()));
    return { ssh: { host: 'far' } };
  },
  holdings: async (world) =>
    (await Promise.all([containers(world, '--all'), named('network', world), named('volume', world)])).flat(),
  computes: async (world, { container }) => (await containers(world)).includes(container),
  async destroy(_world, { container }) {
    await farDocker('rm', '--force', '--volumes', container);
  },
  dropConnections: async (world) => lineOf(world).cut(),
  async silence(world) {
    const end = lineOf(world).silence();
    return async () => end();
  },
  get network() {
    return { namespace: farSetting('TEST_NETNS'), bridgeIp: farSetting('TEST_BRIDGE_IP') };
  },
};
