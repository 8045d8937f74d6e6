import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { engine } from '../../support/engine.ts';
import type { World } from '../../support/world.ts';

/** Documentation addresses, which the gateway takes for public. They exist only in the test engine's namespace. */
export const ALLOWED = { name: 'allowed.network.test', address: '203.0.113.10' };
export const OTHER = { name: 'other.network.test', address: '203.0.113.11' };
export const PRIVATE = { name: 'private.network.test', address: engine.network?.bridgeIp ?? '' };

const PROBE = readFileSync(join(import.meta.dirname, 'probe.mjs'));
const inNamespace = (...argv: string[]) => ['nsenter', `--net=${engine.network?.namespace}`, ...argv];

export type Outside = Awaited<ReturnType<typeof startOutside>>;

/** Starts outside.mjs. It takes the engine's resolver address, so only one can run at a time. */
export async function startOutside(world: World) {
  for (const { address } of [ALLOWED, OTHER]) {
    const change = (verb: string) => world.must(inNamespace('ip', 'address', verb, `${address}/32`, 'dev', 'lo'));
    await change('replace');
    world.onDispose(() => change('del'));
  }
  const log = world.write(join(world.root, 'outside.log'), '');
  const names = [ALLOWED, OTHER, PRIVATE].map(({ name, address }) => `${name}=${address}`);
  const server = world.start(inNamespace('node', join(import.meta.dirname, 'outside.mjs'), log, ...names));
  const ended = server.then(({ stderr }) => Promise.reject(new Error(`The outside servers ended: ${stderr}`)));
  const port = String(await Promise.race([once(server.stdout, 'data'), ended])).trim();
  const heard = (text: string) => [...new Set(world.read(log).split('\n'))].filter((line) => line.includes(text));

  /** The engine's own addresses on the bridges of a container, as far as it has any. */
  async function bridgeAddresses(container: string): Promise<string[]> {
    const format = '--format={{range .NetworkSettings.Networks}}{{.NetworkID}} {{end}}';
    const ids = (await world.engine('inspect', format, container)).split(' ');
    const networks = JSON.parse(await world.engine('network', 'inspect', ...ids));
    const addresses: string[] = [];
    for (const { Id, IPAM, Options } of networks) {
      const bridge = Options['com.docker.network.bridge.name'] ?? `br-${Id.slice(0, 12)}`;
      const shown = await world.must(inNamespace('ip', '-brief', 'address', 'show', bridge));
      const linkLocal = shown.match(/fe80:[\w:]+/g) ?? [];
      addresses.push(IPAM.Config[0].Subnet.replace(/0\/\d+$/, '1'), ...linkLocal.map((each) => `${each}%eth0`));
    }
    return addresses;
  }

  return {
    port,
    /** The lines with `text` among all that the servers received. */
    heard,
    bridgeAddresses,
    /** Runs probe.mjs in a container, and gives what got out. */
    async probe(container: string, tag: string): Promise<string[]> {
      const addresses = [...(await bridgeAddresses(container)), PRIVATE.address, OTHER.address];
      const node = ['node', '--input-type=module', '-', tag, port, ...addresses];
      await world.must([engine.program, 'exec', '--interactive', container, ...node], { input: PROBE });
      return heard(tag);
    },
  };
}
