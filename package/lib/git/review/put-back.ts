import { HostileFolder } from '../../host/hostile.ts';
import { joinZ, type Git } from '../command.ts';
import { listChanges } from './changes.ts';

/**
 * Undoes a checkout of `commit` that a filter or a full disk stopped halfway. `folder` was clean at `onto`, so whatever
 * differs now is ours. The new files go first, since that makes room for the old.
 */
export async function putBack(git: Git, folder: string, onto: string, commit: string): Promise<void> {
  const files = new HostileFolder(folder);
  const changes = await listChanges(git, onto, commit);
  for (const { path, status } of changes) {
    if (status !== 'deleted' && files.stat(path)?.isDirectory() === false) files.unlink(path);
  }
  if ((await git.attempt(['read-tree', '--reset', '-u', onto])).exitCode === 0) return;
  // This works while another git holds the index.
  const input = joinZ(changes.filter(({ status }) => status !== 'added').map(({ path }) => path));
  await git.attempt(['checkout-index', '--quiet', '-z', '--stdin'], { input });
}
