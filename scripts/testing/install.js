import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isInstalled, isRootOnDebian, must, ROOT, say } from './programs.js';

/** The programs that tests run on the host, each with its Debian package. */
const PROGRAMS = {
  git: 'git',
  'git-lfs': 'git-lfs',
  tmux: 'tmux',
  zsh: 'zsh',
  fish: 'fish',
  gpg: 'gpg',
  'gpg-agent': 'gpg-agent',
  'ssh-keygen': 'openssh-client',
  openssl: 'openssl',
  ps: 'procps',
  psql: 'postgresql-client',
};

const manifest = (...folder) => {
  const path = join(ROOT, ...folder, 'package.json');
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
};

export async function installDependencies() {
  const pinned = Object.entries(manifest().devDependencies);
  if (pinned.every(([name, version]) => manifest('node_modules', name).version === version)) return;
  await must(['npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

export async function installPrograms() {
  const missing = Object.entries(PROGRAMS).flatMap(([program, name]) => (isInstalled(program) ? [] : [name]));
  if (missing.length === 0) return;
  if (!isRootOnDebian()) return say(`Some tests will fail until you install: ${missing.join(', ')}.`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  await must(['apt-get', 'update', '-qq'], env);
  await must(['apt-get', 'install', '-y', '-qq', '--no-install-recommends', ...missing], env);
}
