import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { IDENTITY, type World } from './create-world.ts';

export async function configureGit(world: World, settings: Record<string, string>): Promise<void> {
  for (const setting of Object.entries(settings)) await world.git(world.home, 'config', '--global', ...setting);
}

/** Makes an SSH key that the host's git trusts. */
export async function makeSshKey(world: World, name: string, passphrase = '') {
  const path = join(world.home, name);
  await world.must(['ssh-keygen', '-q', '-t', 'ed25519', '-N', passphrase, '-f', path]);
  const publicKey = world.read(`${path}.pub`).trim();
  const allowed = join(world.home, 'allowed-signers');
  world.write(allowed, `${existsSync(allowed) ? world.read(allowed) : ''}${IDENTITY.email} ${publicKey}\n`);
  await configureGit(world, { 'gpg.ssh.allowedSignersFile': allowed });
  return { path, publicKey };
}

export async function startSshAgent(world: World, key: string): Promise<void> {
  const socket = join(world.root, 'agent.sock');
  void world.start(['ssh-agent', '-D', '-a', socket]);
  await expect.poll(() => existsSync(socket)).toBe(true);
  world.env.SSH_AUTH_SOCK = socket;
  await world.must(['ssh-add', key]);
}

/** Makes a GPG key for `user`, and returns its fingerprint. The caller ends the gpg-agent that this starts. */
export async function makeGpgKey(world: World, user: string): Promise<string> {
  mkdirSync(join(world.home, '.gnupg'), { recursive: true, mode: 0o700 });
  await world.must(['gpg', '--batch', '--passphrase=', '--quick-generate-key', user, 'ed25519', 'sign']);
  const listing = await world.must(['gpg', '--with-colons', '--list-keys', user]);
  return /^fpr:+(\w+)/m.exec(listing)?.[1] ?? '';
}
