import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { HostileFolder } from '../host/hostile.ts';
import { INSIDE, isWithin } from '../host/paths.ts';
import { adminDir, type Checkout } from './checkout.ts';
import { gitIn, joinZ, splitZ, type Git } from './command.ts';
import { privateRepository, standalone } from './foreign.ts';
import { privateFolderOf } from './guards.ts';
import { decodePath, listGitlinks } from './index-file.ts';
import { worktreeFolders } from './private-refs.ts';
import { withSnapshot, type ForeignRepository } from './snapshot.ts';
import { hostStatus, listStatus, type FileStatus } from './status.ts';

const MAX_NESTING = 16;

/** The paths whose content is in no commit, as both the host's git and the sandbox's see the files. */
export async function findUnsaved(checkout: Checkout): Promise<string[]> {
  if (!existsSync(checkout.worktree)) return [];
  const [outside, inside] = await Promise.all([
    hostStatus(checkout, true),
    look(checkout, privateRepository(checkout), '', ''),
  ]);
  // The two may be on different commits. A file that either has committed is safe.
  const views = [outside, inside?.files].filter((view) => view !== undefined);
  if (views.length === 0) return ['. (git cannot read the worktree)'];
  const changedIn = views.map((view) => new Set(view.map(({ path }) => path)));
  const isUnsaved = ({ path, code }: FileStatus) => isStagedOnly(code) || changedIn.every((paths) => paths.has(path));
  let unsaved = views
    .flat()
    .filter(isUnsaved)
    .map(({ path }) => path);

  const hostGitlinks = outside ? await listGitlinks(await gitIn(adminDir(checkout), checkout.worktree)) : [];
  // Agents put their own worktrees in ignored folders.
  const added = addedWorktrees(checkout).flatMap((path) =>
    isWithin(INSIDE.workspace, path) ? [posix.relative(INSIDE.workspace, path)] : [],
  );
  for (const path of new Set([...hostGitlinks.map(decodePath), ...(inside?.gitlinks ?? []), ...added])) {
    unsaved = unsaved.concat(await unsavedInNested(checkout, path, 0));
  }
  return [...new Set(unsaved)];
}

/** The worktrees that were added inside, by their paths there. */
export function addedWorktrees(checkout: Checkout): string[] {
  const { gitDir } = privateRepository(checkout);
  return worktreeFolders(gitDir).flatMap((folder) => {
    const pointer = folder && gitDir.readText(`${folder}/gitdir`)?.trim();
    return pointer ? [posix.dirname(posix.resolve(INSIDE.git, folder, pointer))] : [];
  });
}

/** Staged, and then changed again: the staged version is in the index alone. */
const isStagedOnly = (code: string) => /^[AMU][MDU]$/.test(code);

/** Undefined if git cannot read that index. */
async function look(checkout: Checkout, repository: ForeignRepository, adminFolder: string, path: string) {
  return withSnapshot(checkout, repository, async (snapshot) => {
    if (!(await snapshot.adoptWorktree(adminFolder))) return undefined;
    const git = await gitIn(snapshot.path, join(checkout.worktree, path));
    await revealHiddenFiles(git, new HostileFolder(checkout.worktree).below(path));
    const files = await listStatus(git, true);
    return files && { files, gitlinks: (await listGitlinks(git)).map(decodePath) };
  });
}

/** `assume-unchanged` and `skip-worktree` hide edits from git status. */
async function revealHiddenFiles(git: Git, folder: HostileFolder): Promise<void> {
  const entries = splitZ((await git.ask(['ls-files', '-v', '-z'], { keep: (entry) => /^[a-zS]/.test(entry) })) ?? '');
  const paths = entries.map((entry) => entry.slice(2));
  const input = joinZ(paths.filter((path) => folder.stat(path)));
  if (!input) return;
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree'])
    await git.attempt(['update-index', '-z', flag, '--stdin'], { input });
}

async function unsavedInNested(checkout: Checkout, path: string, depth: number): Promise<string[]> {
  if (path === '' || new HostileFolder(checkout.worktree).list(path).length === 0) return [];
  const found = depth < MAX_NESTING ? repositoryAt(checkout, path) : undefined;
  const seen = found && (await look(checkout, found.repository, found.adminFolder, path));
  if (!seen) return [`${path}/`];
  let unsaved = seen.files.map((file) => `${path}/${file.path}`);
  for (const nested of seen.gitlinks)
    unsaved = unsaved.concat(await unsavedInNested(checkout, `${path}/${nested}`, depth + 1));
  return unsaved;
}

function repositoryAt(
  checkout: Checkout,
  path: string,
): { repository: ForeignRepository; adminFolder: string } | undefined {
  const worktree = new HostileFolder(checkout.worktree);
  if (worktree.stat(`${path}/.git`)?.isDirectory())
    return { repository: standalone(worktree.below(`${path}/.git`)), adminFolder: '' };
  const folder = privateFolderOf(worktree, path);
  if (folder?.startsWith('worktrees/')) return { repository: privateRepository(checkout), adminFolder: folder };
  if (folder) return { repository: privateRepository(checkout, folder), adminFolder: '' };
  // A submodule that the user initialised on the host lives in the worktree's own git directory.
  const onHost = worktree.readText(`${path}/.git`)?.split(`/worktrees/${checkout.id}/`)[1]?.trim();
  if (!onHost?.startsWith('modules/') || onHost.includes('..')) return undefined;
  return { repository: standalone(new HostileFolder(adminDir(checkout)).below(onHost)), adminFolder: '' };
}
