import { hasWorktree } from '../git/checkout.ts';
import { installPointer, pointerIsIntact } from '../git/pointer.ts';
import { hasCode, SandboxError } from '../host/errors.ts';
import { nonEmptyLines } from '../host/text.ts';
import type { ContainerInfo } from '../providers/provider.ts';
import { agentsOf } from './agents.ts';
import type { Blueprint } from './blueprint.ts';
import { afterStart, faultOf, restart } from './boot.ts';
import { execIn } from './exec.ts';
import { findWithEngineUp } from './find-container.ts';
import { writeScripts } from './host-files.ts';
import { isUnfinished } from './notes.ts';
import { settleIn } from './remote/boot.ts';
import { isReady, whatVanished, whatWasLost } from './remote/standing.ts';
import { noSuchSandbox, type Sandbox } from './sandbox.ts';
import { hasStack } from './services/store.ts';
import { runSetup } from './setup.ts';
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
export async function revive(sandbox: Sandbox, { replace, blueprint }: ReviveOptions): Promise<Recovery> {
  const container = await findWithEngineUp(sandbox);
  // It may have had to wait for the engine.
  if (isUnfinished(sandbox)) await settle(sandbox);
  if (!hasWorktree(sandbox.checkout)) throw worktreeGone(sandbox);
  if (container && replace !== 'if-needed') return getRunning(sandbox, container);
  if (replace === 'never') throw containerGone(sandbox);

  const { blueprintFor, isOutdated, replaceContainer } = await import('./recreate.ts');
  const wanted = blueprint ?? (await blueprintFor(sandbox));
  if (container && !(await isOutdated(sandbox, wanted, container))) {
    try {
      const result = await getRunning(sandbox, container);
      await checkUsable(sandbox);
      // The command that made this container was cut short.
      if (sandbox.record.setup === 'pending') await runSetup(sandbox, wanted.config.sandbox.setup);
      return result;
    } catch (error) {
      if (!hasCode(error, 'CONTAINER_BROKEN')) throw error;
    }
  }
  await replaceContainer(sandbox, wanted, container);
  return 'recreated';
}

async function getRunning(sandbox: Sandbox, container: ContainerInfo): Promise<Recovery> {
  const { checkout, provider, context, record } = sandbox;
  if (container.running && sandbox.isRemote) {
    if (!pointerIsIntact(checkout)) await installPointer(checkout);
    if (isReady(sandbox)) return mendBeside(sandbox);
    await settleIn(sandbox);
    await afterStart(sandbox);
    return 'repaired';
  }
  if (container.running && pointerIsIntact(checkout)) return mendBeside(sandbox);
  if (container.vanished) context.reporter.warn(`Starting ${record.branch} again: ${whatVanished(sandbox)}.`);
  if (container.running) {
    context.reporter.warn(
      `The .git file in the worktree of ${record.branch} was changed on the host. Restarting the sandbox to put it back.`,
    );
    await provider.stop(container.id);
  }
  await installPointer(checkout);
  writeScripts(sandbox);
  await restart(sandbox, container.id).catch((error: unknown) => {
    throw hasCode(error, 'PROGRAM_FAILED', 'BOOT_FAILED')
      ? broken(sandbox, 'it does not start', (error as SandboxError).detail)
      : error;
  });
  return container.running ? 'repaired' : 'started';
}

async function mendBeside(sandbox: Sandbox): Promise<Recovery> {
  const fault = hasStack(sandbox) && faultOf(sandbox, await sandbox.listLabelled());
  if (!fault) return 'healthy';
  sandbox.context.reporter.info(`Repairing ${sandbox.record.branch}: ${fault}.`);
  await afterStart(sandbox);
  return 'repaired';
}

/** Looks whether git and the agents are still there inside, and mends what can be mended in place. */
export async function checkUsable(sandbox: Sandbox): Promise<void> {
  // Another image holds whatever its maker chose.
  const isOurs = !sandbox.settings.image && !sandbox.settings.dockerfile;
  const programs = ['git', ...(isOurs ? agentsOf(sandbox).map(({ unattended }) => unattended[0]) : [])];
  const script = 'for program; do command -v "$program" >/dev/null || echo "$program"; done';
  const missing = await execIn(sandbox)
    .run(['sh', '-c', script, 'sh', ...programs])
    .catch((error: unknown) => {
      throw hasCode(error, 'NOT_RUNNING')
        ? broken(sandbox, 'no command starts in it', (error as SandboxError).detail)
        : error;
    });
  if (missing) throw broken(sandbox, `it no longer has ${nonEmptyLines(missing).join(', ')}`);
  // Someone may have restarted the container behind our back.
  await afterStart(sandbox);
}

const broken = ({ record, ref }: Sandbox, fault: string, detail?: string) =>
  new SandboxError('CONTAINER_BROKEN', `The container of ${record.branch} is broken: ${fault}.`, {
    detail,
    next: `A new one keeps files, commits and conversations, and loses running programs and what was installed in it: ai sandbox start --recreate ${ref}`,
  });

export function containerGone(sandbox: Sandbox): SandboxError {
  const { record, ref, isRemote } = sandbox;
  const message = isRemote
    ? `${record.branch} is lost: ${whatWasLost(sandbox)}.`
    : `The container of ${record.branch} is gone. Its files, commits and conversations are safe.`;
  const next = `${isRemote ? 'To go on from there' : 'Give it a new one'}: ai sandbox start --recreate ${ref}`;
  return new SandboxError('CONTAINER_GONE', message, { next });
}

const worktreeGone = ({ record, paths, ref }: Sandbox) =>
  new SandboxError(
    'WORKTREE_GONE',
    `The worktree of ${record.branch} (${paths.worktree}) is gone, or its repository (${record.repository.root}) is.`,
    {
      next: `If the repository has moved, run this command from its new place. Else \`ai sandbox rm ${ref}\` keeps the commits, and you can create it again.`,
    },
  );
