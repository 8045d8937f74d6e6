import { messageOf } from '../host/errors.ts';
import { tryLock } from '../host/lock.ts';
import type { Sandbox } from './sandbox.ts';

/** Under the lock: undoes a create, or finishes a removal, whose command was killed. Returns whether the sandbox is left. */
export async function settle(sandbox: Sandbox): Promise<boolean> {
  if (!sandbox.reload()) return false;
  const { phase, branch } = sandbox.record;
  if (phase === 'ready') return true;
  if (phase === 'creating') {
    const { undoCreate } = await import('./steps.ts');
    await undoCreate(sandbox);
  } else {
    const { dismantle } = await import('./dismantle.ts');
    await dismantle(sandbox, { container: sandbox.isRemote ? undefined : await sandbox.findContainer() });
  }
  const isLeft = sandbox.reload();
  if (!isLeft) sandbox.context.reporter.info(`Cleared away what an interrupted command left of ${branch}.`);
  return isLeft;
}

/** Settles those that no command is working on, and returns the sandboxes that are left. */
export async function settleAll(sandboxes: readonly Sandbox[]): Promise<Sandbox[]> {
  const left: Sandbox[] = [];
  for (const sandbox of sandboxes) {
    const release = sandbox.record.phase === 'ready' ? undefined : tryLock(sandbox.paths.lifeLock);
    try {
      if (!release || (await settle(sandbox))) left.push(sandbox);
    } catch (error) {
      sandbox.context.reporter.warn(`Cannot clear away what is left of ${sandbox.record.branch}: ${messageOf(error)}`);
      left.push(sandbox);
    } finally {
      release?.();
    }
  }
  return left;
}
