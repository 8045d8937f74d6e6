import { HostileFolder } from '../../host/hostile.ts';
import type { RunResult } from '../../host/process.ts';
import { joinZ, type Git } from '../command.ts';
import { listChanges } from './changes.ts';

/** Git found an edit of the user's in its way, and wrote nothing. */
const isRefusal = ({ stderr }: RunResult) => /would be overwritten|not uptodate/.test(stderr);

/**
 * Undoes what a `failed` merge of `commit` wrote in `folder`, which was clean at `onto`. A filter or a full disk can stop
 * it halfway. No file that the merge leaves alone is touched.
 */
export async function putBack(
  git: Git,
  folder: string,
  { onto, commit }: { onto: string; commit: string },
  failed: RunResult,
): Promise<void> {
  if (isRefusal(failed)) return;
  const switchBack = () => git.attempt(['read-tree', '-m', '-u', commit, onto]);
  const isWritten = (await git.ask(['diff-index', '--cached', '--quiet', commit, '--'])) !== undefined;
  if (isWritten) {
    const back = await switchBack();
    if (back.exitCode === 0 || isRefusal(back)) return;
  } else if ((await git.ask(['rev-parse', 'HEAD'])) !== onto) return;

  // The new files go first, since that makes room for the old.
  const files = new HostileFolder(folder);
  const changes = await listChanges(git, onto, commit);
  for (const { path } of changes) if (files.stat(path)?.isDirectory() === false) files.unlink(path);
  const input = joinZ(changes.filter(({ status }) => status !== 'added').map(({ path }) => path));
  await (isWritten ? switchBack() : git.attempt(['checkout-index', '--force', '--quiet', '-z', '--stdin'], { input }));
}
