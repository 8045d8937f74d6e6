import type { Base } from './branch-plan.ts';
import { adminDir, branchRef, hasWorktree, type Checkout } from './checkout.ts';
import { gitAt, gitIn, splitZ, type Git } from './command.ts';

export interface FileStatus {
  path: string;
  /** Git's two letters: the index against HEAD, and the file against the index. */
  code: string;
}

export async function listStatus(git: Git, untracked: 'normal' | 'all' = 'normal'): Promise<FileStatus[]> {
  const args = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--ignore-submodules=all',
    `--untracked-files=${untracked}`,
  ];
  return splitZ(await git.run(args)).map((entry) => ({ code: entry.slice(0, 2), path: entry.slice(3) }));
}

/** The worktree as the host's git sees it. Undefined if either is gone. */
export async function hostStatus(checkout: Checkout, untracked?: 'all'): Promise<FileStatus[] | undefined> {
  if (!hasWorktree(checkout)) return undefined;
  return listStatus(await gitIn(adminDir(checkout), checkout.worktree), untracked);
}

/** How many commits the branch has that its base has not. Undefined if the branch or the repository is gone. */
export async function countAhead(checkout: Checkout, base: Base): Promise<number | undefined> {
  const countFrom = (start: string) =>
    gitAt(checkout.commonDir).ask(['rev-list', '--count', `${start}..${branchRef(checkout)}`, '--']);
  const count = (await countFrom(base.ref)) ?? (await countFrom(base.commit));
  return count === undefined ? undefined : Number(count);
}

/** Whether some other branch, tag or remote-tracking ref has every commit of the branch. */
export async function isContainedElsewhere(checkout: Checkout, tip: string): Promise<boolean> {
  const args = [
    'for-each-ref',
    '--count=2',
    '--format=%(refname)',
    '--contains',
    tip,
    'refs/heads',
    'refs/tags',
    'refs/remotes',
  ];
  // Git fails for a commit that the host does not have yet.
  const holders = (await gitAt(checkout.commonDir).ask(args)) ?? '';
  return holders.split('\n').some((ref) => ref && ref !== branchRef(checkout));
}
