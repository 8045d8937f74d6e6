import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { HostileFolder } from '../host/hostile.ts';
import { INSIDE } from '../host/paths.ts';
import { adminDir, type Checkout } from './checkout.ts';
import { gitIn } from './command.ts';
import { privateRepository } from './foreign.ts';
import { privateFolderOf } from './guards.ts';
import { decodePath, listGitlinks } from './index-file.ts';
import { worktreeFolders } from './private-refs.ts';
import { withSnapshot, type ForeignRepository } from './snapshot.ts';
import { hostStatus, listStatus, type FileStatus } from './status.ts';

export interface Survey {
  /** Paths whose content is in no commit. */
  unsaved: string[];
  /** Repositories that live in the worktree itself, and would be deleted with it. */
  embedded: { path: string; repository: ForeignRepository }[];
}

const MAX_NESTING = 16;

/** Looks for work that removal would destroy, as both the host's git and the sandbox's see the files. */
export async function surveyWorktree(checkout: Checkout): Promise<Survey> {
  const survey: Survey = { unsaved: [], embedded: [] };
  if (!existsSync(checkout.worktree)) return survey;
  const own = privateRepository(checkout);
  const [outside, inside] = await Promise.all([hostStatus(checkout, 'all'), look(checkout, own, '', '')]);
  // The two may be on different commits. A file that either has committed is safe.
  const views = [outside, inside?.files].filter((view) => view !== undefined);
  const changedIn = views.map((view) => new Set(view.map(({ path }) => path)));
  const isUnsaved = ({ path, code }: FileStatus) => isStagedOnly(code) || changedIn.every((paths) => paths.has(path));
  survey.unsaved =
    views.length > 0
      ? views
          .flat()
          .filter(isUnsaved)
          .map(({ path }) => path)
      : ['.'];

  const hostGitlinks = outside ? await listGitlinks(await gitIn(adminDir(checkout), checkout.worktree)) : [];
  const gitlinks = new Set([...hostGitlinks.map(decodePath), ...(inside?.gitlinks ?? [])]);
  for (const path of [...gitlinks, ...addedWorktrees(own.gitDir)]) await surveyNested(checkout, path, survey, 0);
  return { ...survey, unsaved: [...new Set(survey.unsaved)] };
}

/** Staged, and then changed again: the staged version is in the index alone. */
const isStagedOnly = (code: string) => /^[AMU][MDU]$/.test(code);

async function look(checkout: Checkout, repository: ForeignRepository, adminFolder: string, path: string) {
  return withSnapshot(checkout, repository, async (snapshot) => {
    if (!(await snapshot.adoptWorktree(adminFolder))) return undefined;
    const git = await gitIn(snapshot.path, join(checkout.worktree, path));
    // With an index that git cannot read, the other view decides; with none, everything counts as unsaved.
    const seen = await Promise.all([listStatus(git, 'all'), listGitlinks(git)]).catch(() => undefined);
    return seen && { files: seen[0], gitlinks: seen[1].map(decodePath) };
  });
}

/** Worktrees added inside, where they lie in ours. Agents put them in ignored folders. */
function addedWorktrees(gitDir: HostileFolder): string[] {
  return worktreeFolders(gitDir).flatMap((folder) => {
    const pointer = posix.normalize(gitDir.readText(`${folder}/gitdir`)?.trim() ?? '');
    return folder && pointer.startsWith(`${INSIDE.workspace}/`)
      ? [posix.dirname(pointer.slice(INSIDE.workspace.length + 1))]
      : [];
  });
}

async function surveyNested(checkout: Checkout, path: string, survey: Survey, depth: number): Promise<void> {
  const worktree = new HostileFolder(checkout.worktree);
  if (path === '.' || worktree.list(path).length === 0) return;
  const found = depth < MAX_NESTING ? repositoryAt(checkout, path) : undefined;
  const seen = found && (await look(checkout, found.repository, found.adminFolder, path));
  if (!seen) {
    survey.unsaved.push(`${path}/`);
    return;
  }
  if (found.embedded) survey.embedded.push({ path, repository: found.repository });
  survey.unsaved.push(...seen.files.map((file) => `${path}/${file.path}`));
  for (const nested of seen.gitlinks) await surveyNested(checkout, `${path}/${nested}`, survey, depth + 1);
}

function repositoryAt(checkout: Checkout, path: string) {
  const worktree = new HostileFolder(checkout.worktree);
  const plain = (gitDir: HostileFolder) => ({
    repository: { gitDir, folder: '', counterpart: undefined },
    adminFolder: '',
    embedded: true,
  });
  if (worktree.stat(`${path}/.git`)?.isDirectory()) return plain(worktree.below(`${path}/.git`));
  const folder = privateFolderOf(worktree, path);
  if (folder?.startsWith('worktrees/'))
    return { repository: privateRepository(checkout), adminFolder: folder, embedded: false };
  if (folder) return { repository: privateRepository(checkout, folder), adminFolder: '', embedded: false };
  // A submodule that the user initialised on the host lives in the worktree's own git directory.
  const onHost = worktree.readText(`${path}/.git`)?.split(`/worktrees/${checkout.id}/`)[1]?.trim();
  return onHost?.startsWith('modules/') && !onHost.includes('..')
    ? plain(new HostileFolder(adminDir(checkout)).below(onHost))
    : undefined;
}
