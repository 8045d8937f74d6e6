import { appendFileSync, readdirSync, type Dirent } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { readText, writeAtomic } from '../host/files.ts';
import { HostileFolder } from '../host/hostile.ts';
import { INSIDE } from '../host/paths.ts';
import { adminDir, type Checkout } from './checkout.ts';
import { settingOf, unsafeFilters, type Setting } from './command.ts';
import { formatGitconfig } from './gitconfig.ts';

// What keeps the user's own git, run in the worktree, from running something that the sandbox wrote.

export const guardFile = ({ stateDir }: Checkout): string => join(stateDir, 'guards.gitconfig');

/** Matches this worktree's git directory alone, wherever the repository is moved. */
export const guardSection = ({ id }: Checkout): string => `includeIf.gitdir:**/worktrees/${id}`;

const LAST_FIXED_GUARD: Setting = ['status.submoduleSummary', 'false'];

/** Git would refuse the worktree over half a line, and say nothing of lines that are missing. */
export function guardsAreCutShort(checkout: Checkout): boolean {
  const text = readText(guardFile(checkout));
  return text !== undefined && !(text.endsWith('\n') && text.includes(formatGitconfig([LAST_FIXED_GUARD])));
}

export function writeGuards(checkout: Checkout, settings: readonly Setting[]): void {
  const fromMainCheckout = (path: string) => (/^[~%]/.test(path) ? path : resolve(checkout.root, path));
  const hooks = settingOf(settings, 'core.hookspath');
  const monitor = settingOf(settings, 'core.fsmonitor') ?? '';
  const submodules = settings.flatMap(([key]) => /^submodule\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const guards: Setting[] = [
    // Set even with no hooks now: installing husky later would add a relative path.
    ['core.hooksPath', hooks ? fromMainCheckout(hooks) : join(checkout.commonDir, 'hooks')],
    ['core.fsmonitor', monitor === 'true' || isAbsolute(monitor) ? monitor : 'false'],
    ['diff.ignoreSubmodules', 'dirty'],
    ['sparse.expectFilesOutsideOfPatterns', 'true'],
    ['submodule.recurse', 'false'],
    ['fetch.recurseSubmodules', 'false'],
    LAST_FIXED_GUARD,
    // Submodules belong to the sandbox's git; the host's would break them, and follow pointers written inside.
    ...submodules.map((name): Setting => [`submodule.${name}.update`, 'none']),
  ];
  writeAtomic(guardFile(checkout), formatGitconfig(guards));
  // Git copies the main checkout's per-worktree settings to a new worktree, and they outrank the repository's.
  const perWorktree = join(adminDir(checkout), 'config.worktree');
  const include = formatGitconfig([['include.path', guardFile(checkout)]]);
  if (readText(perWorktree)?.includes(include) === false) appendFileSync(perWorktree, `\n${include}`);
}

/** Routes that have no guard, as warnings for the user. */
export function unguardedRoutes(settings: readonly Setting[]): string[] {
  const mayRunProjectFiles = ([key, value]: Setting) =>
    /^(filter|diff|merge)\..+\.(clean|smudge|process|textconv|command|driver)$/.test(key) &&
    /(^|\s)["']?(\.{0,2}[\w-]*[\w.]\/|(npx|npm|pnpm|yarn|make)\s|[\w-]+\.(sh|py|[cm]?js|rb|pl)\b)/.test(value);
  const risky = settings.filter(mayRunProjectFiles).map(([key]) => key);
  const filters = unsafeFilters(settings);
  return [
    ...risky.map(
      (key) =>
        `Your git setting ${key} runs a file of the project. Your own git in the worktree will run the sandbox's version of it.`,
    ),
    ...(filters.length > 0
      ? [`Git filters do not run in the sandbox (${filters.join(', ')}): it sees those files as they are stored.`]
      : []),
  ];
}

/** Folders of the worktree that hold a git repository of their own, whose config the host's git would obey. */
export function findNestedRepositories(worktree: string, folder = ''): string[] {
  const entries = entriesOf(join(worktree, folder));
  const names = new Set(entries.map(({ name }) => name.toLowerCase()));
  const isBare = names.has('head') && ((names.has('objects') && names.has('refs')) || names.has('commondir'));
  const isNested = folder !== '' && (isBare || (names.has('.git') && !pointsInside(worktree, folder)));
  const below = entries.filter((entry) => entry.isDirectory() && entry.name !== '.git');
  const found = below.flatMap(({ name }) => findNestedRepositories(worktree, join(folder, name)));
  return isNested ? [folder, ...found] : found;
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // Deleted or unreadable by now: the host's git cannot enter it either.
    return [];
  }
}

/** A submodule's pointer to the private git directory leads nowhere on the host. */
function pointsInside(worktree: string, folder: string): boolean {
  return privateFolderOf(new HostileFolder(worktree), folder) !== undefined;
}

/** The folder of the private git directory that `folder/.git` names, if it is a plain pointer to one. */
export function privateFolderOf(worktree: HostileFolder, folder: string): string | undefined {
  if ((worktree.stat(`${folder}/.git`)?.size ?? 0) > 8192) return undefined;
  const target = /^gitdir: (.+)\n?$/.exec(worktree.readText(`${folder}/.git`) ?? '')?.[1];
  const upToRoot = '../'.repeat(folder.split('/').length + 1);
  const prefix = [`${INSIDE.git}/`, `${upToRoot}${INSIDE.git.slice(1)}/`].find((start) => target?.startsWith(start));
  const rest = prefix && target?.slice(prefix.length);
  return rest && !rest.split('/').includes('..') ? rest : undefined;
}
