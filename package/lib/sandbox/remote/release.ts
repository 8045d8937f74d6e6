import { SandboxError } from '../../host/errors.ts';
import { lstat } from '../../host/files.ts';
import { listed } from '../../host/text.ts';
import type { RemoteProvider } from '../../providers/remote.ts';
import { LABEL } from '../names.ts';
import type { Sandbox } from '../sandbox.ts';
import { mirrorFolder } from './folders.ts';

/** Whether the provider may have been asked for a container. Until then there is nothing to look for. */
export const mayHaveContainer = (sandbox: Sandbox): boolean =>
  !sandbox.isRemote || lstat(mirrorFolder(sandbox)) !== undefined;

/** Removes every container of a remote sandbox. One that is not listed may still have a snapshot or a claim. */
export async function releaseContainers(sandbox: Sandbox, provider: RemoteProvider): Promise<void> {
  const { id, name } = sandbox.record.container;
  const own = (await sandbox.listLabelled()).filter(({ labels }) => !labels[LABEL.service]);
  for (const container of new Set([...own.map((found) => found.id), id ?? name])) await provider.remove(container);
}

/** Undoing a create removes all that has the sandbox's labels, so nothing may have them before. */
export async function refuseUnrecorded(sandbox: Sandbox): Promise<void> {
  const names = (await sandbox.listLabelled()).map(({ name }) => name);
  if (names.length === 0) return;
  const { provider, branch } = sandbox.record;
  throw new SandboxError(
    'LEFTOVERS',
    `An earlier sandbox of ${branch} has no record here, and is still on ${provider}:\n${listed(names)}`,
    {
      next: 'It may hold work. Copy that out and delete it there, or use another branch.',
    },
  );
}
