import { lstat } from '../../host/files.ts';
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
  const listed = (await sandbox.listLabelled()).filter(({ labels }) => !labels[LABEL.service]);
  for (const container of new Set([...listed.map((found) => found.id), id ?? name])) await provider.remove(container);
}
