import { homedir } from 'node:os';
import { isAbsolute, join, relative, sep } from 'node:path';

/** What we know of the machine without asking any program. Tests make their own. */
export interface Host {
  home: string;
  /** `~/.agent-infra` */
  stateRoot: string;
  /** The installed package: `templates/` and `package.json` are in it. */
  packageRoot: string;
  cwd: string;
  env: Readonly<Record<string, string | undefined>>;
  platform: NodeJS.Platform;
  uid: number;
  gid: number;
}

/** Windows has no ids; its engines show shared files as belonging to whoever asks. */
const FALLBACK_ID = 1000;

export function currentHost(packageRoot: string): Host {
  const home = homedir();
  return {
    home,
    stateRoot: join(home, '.agent-infra'),
    packageRoot,
    cwd: process.cwd(),
    env: process.env,
    platform: process.platform,
    uid: process.getuid?.() ?? FALLBACK_ID,
    gid: process.getgid?.() ?? FALLBACK_ID,
  };
}

/** Places inside every sandbox. The scripts in `templates/inside` spell out the same ones. */
export const INSIDE = {
  user: 'devuser',
  home: '/home/devuser',
  workspace: '/workspace',
  git: '/sandbox/git',
  /** Read-only files from the host: scripts, gitconfig, aliases, the private environment. */
  host: '/sandbox/host',
  /** Where the sandbox leaves word for the host. */
  run: '/sandbox/run',
  /** The host's git objects, read-only. */
  objects: '/host',
} as const;

/** Whether `path` is `folder` or lies below it, going by the names alone. */
export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** `path` as a person would write it, with `~` for their home. */
export const withTilde = (home: string, path: string): string =>
  isWithin(home, path) ? join('~', relative(home, path)) : path;
