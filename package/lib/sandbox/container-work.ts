import { addedWorktrees } from '../git/unsaved.ts';
import { INSIDE, isWithin } from '../host/paths.ts';
import { nonEmptyLines } from '../host/text.ts';
import { execIn } from './exec.ts';
import type { Sandbox } from './sandbox.ts';

const LIST_DIRTY = 'for folder; do [ -z "$(git -C "$folder" status --porcelain 2>/dev/null)" ] || echo "$folder"; done';

/** Worktrees added inside, away from ours, that have uncommitted work. They go with the container. */
export async function unsavedInContainer(sandbox: Sandbox): Promise<string[]> {
  const folders = addedWorktrees(sandbox.checkout).filter((path) => !isWithin(INSIDE.workspace, path));
  const container = folders.length > 0 ? sandbox.pickOwn(await sandbox.listLabelled()) : undefined;
  if (!container) return [];
  if (!container.running) return folders.map((folder) => `${folder} (start the sandbox to check this worktree)`);
  return nonEmptyLines(await execIn(sandbox).run(['sh', '-c', LIST_DIRTY, 'sh', ...folders], { timeoutMs: 60_000 }));
}
