import { hasWorktree } from '../git/checkout.ts';
import { installPointer, pointerIsIntact } from '../git/pointer.ts';
import { SandboxError } from '../host/errors.ts';
import { FEATURES } from './features/index.ts';
import { containerGone } from './recovery.ts';
import { suspend } from './remote/suspend.ts';
import { noSuchSandbox, type Sandbox } from './sandbox.ts';
import { syncQuietly, warnOfSurprises } from './sync.ts';
import { settle } from './unfinished.ts';

/** Returns whether it was running. Everything on the host stays. */
export function stop(sandbox: Sandbox): Promise<boolean> {
  return sandbox.withLock(async () => {
    if (!(await settle(sandbox))) throw noSuchSandbox(sandbox.record.branch);
    const { checkout, record, ref } = sandbox;
    const container = await sandbox.findContainer();
    if (container) await (sandbox.isRemote ? suspend(sandbox, container) : sandbox.provider.stop(container.id));
    for (const feature of FEATURES) await feature.stopped?.(sandbox);
    if (hasWorktree(checkout) && !pointerIsIntact(checkout)) await installPointer(checkout);
    await syncQuietly(sandbox, { running: false });
    warnOfSurprises(sandbox);
    if (container) return container.running;
    if (sandbox.isRemote) throw containerGone(sandbox);
    throw new SandboxError(
      'CONTAINER_GONE',
      `The container of ${record.branch} is gone, so there is nothing to stop.`,
      {
        next: `Give it a new one with \`ai sandbox start --recreate ${ref}\`, or remove the rest: ai sandbox rm ${ref}`,
      },
    );
  });
}
