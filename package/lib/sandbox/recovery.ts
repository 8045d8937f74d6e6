import { hasWorktree } from '../git/checkout.ts';
import { installPointer, pointerIsIntact } from '../git/pointer.ts';
import { hasCode, SandboxError } from '../host/errors.ts';
import type { Blueprint } from './blueprint.ts';
import { restart } from './boot.ts';
import { writeScripts } from './host-files.ts';
import { noSuchSandbox, type Sandbox } from './sandbox.ts';
import { settle } from './unfinished.ts';

export type Recovery = 'healthy' | 'started' | 'repaired' | 'recreated';

interface ReviveOptions {
  /** When a new container may take the place of the old one. A healthy, current one is always left alone. */
  replace: 'never' | 'if-lost' | 'if-needed';
  blueprint?: Blueprint;
}

/** Brings the sandbox to a running, healthy state. */
export function recover(sandbox: Sandbox, { recreate }: { recreate: boolean }): Promise<Recovery> {
  return sandbox.withLock(async () => {
    if (!(await settle(sandbox))) throw noSuchSandbox(sandbox.record.branch);
    return revive(sandbox, { replace: recreate ? 'if-needed' : 'never' });
  });
}

/** `recover` for a caller that holds the lock. */
export async function revive(sandbox: Sandbox, options: ReviveOptions): Promise<Recovery> {
  const { checkout, provider } = sandbox;
  const container = await sandbox.findContainer().catch(async (error: unknown) => {
    if (!hasCode(error, 'ENGINE_DOWN') || !sandbox.record.engine) throw error;
    // The engine may be a virtual machine that we can start.
    await provider.probe(sandbox.context.reporter);
    return sandbox.findContainer();
  });
  if (!hasWorktree(checkout)) throw worktreeGone(sandbox);
  if (!container && options.replace === 'never') throw containerGone(sandbox);
  if (!container || options.replace === 'if-needed') {
    const { blueprintFor, isOutdated, replaceContainer } = await import('./recreate.ts');
    const blueprint = options.blueprint ?? (await blueprintFor(sandbox));
    if (!container || isOutdated(sandbox, blueprint)) {
      await replaceContainer(sandbox, blueprint, container);
      return 'recreated';
    }
  }
  if (container.running && pointerIsIntact(checkout)) return 'healthy';
  if (container.running) {
    sandbox.context.reporter.warn(
      `The .git file in the worktree of ${sandbox.record.branch} was changed on the host. Restarting the sandbox to put it back.`,
    );
    await provider.stop(container.id);
  }
  await installPointer(checkout);
  writeScripts(sandbox);
  await restart(sandbox, container.id);
  return container.running ? 'repaired' : 'started';
}

const containerGone = ({ record, ref }: Sandbox) =>
  new SandboxError(
    'CONTAINER_GONE',
    `The container of ${record.branch} is gone. Its files, commits and conversations are safe.`,
    {
      next: `Give it a new one: ai sandbox start --recreate ${ref}`,
    },
  );

const worktreeGone = ({ record, paths, ref }: Sandbox) =>
  new SandboxError(
    'WORKTREE_GONE',
    `The worktree of ${record.branch} (${paths.worktree}) is gone, or its repository (${record.repository.root}) is.`,
    {
      next: `If the repository has moved, run this command from its new place. Else \`ai sandbox rm ${ref}\` keeps the commits, and you can create it again.`,
    },
  );
