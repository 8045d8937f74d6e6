import { allFinished } from '../../host/errors.ts';
import { packFolder } from '../../services/archive.ts';
import type { Sandbox } from '../sandbox.ts';
import { ownLabels, serviceLabels, stackOf, volumeNames, volumeStem } from './stack.ts';
import { readStored, store, type Stored } from './store.ts';

/** Where a holder has the volumes, each under its own name. */
export const HELD = '/volumes';
/** No service can be called this. */
export const HOLDER = '_holder';

/** Runs `work` on a container that has these volumes, given by their own names and the engine's. */
export async function withHolder<T>(
  sandbox: Sandbox,
  volumes: Record<string, string>,
  work: (holder: string) => Promise<T>,
): Promise<T> {
  const { provider, record } = sandbox;
  const mounts = Object.entries(volumes).map(([key, name]) => ({ name, target: `${HELD}/${key}` }));
  const holder = await stackOf(provider).addHolder(record.container.image, mounts, serviceLabels(sandbox, HOLDER));
  try {
    return await work(holder);
  } finally {
    await provider.remove(holder);
  }
}

/** Makes the volumes that are missing, and copies the repository's folders into those that stand for one. */
export async function makeVolumes(sandbox: Sandbox, wanted: Stored): Promise<void> {
  const stack = stackOf(sandbox.provider);
  const names = volumeNames(sandbox, wanted);
  await allFinished(Object.values(names).map((name) => stack.addVolume(name, ownLabels(sandbox))));
  for (const { name, seed } of wanted.services.flatMap(({ volumes }) => volumes)) {
    const volume = names[name] ?? '';
    if (!seed || readStored(sandbox).filled.includes(volume)) continue;
    await withHolder(sandbox, { [name]: volume }, (holder) =>
      stack.copyIn(holder, HELD, packFolder(seed, name), sandbox.context.signal),
    );
    markFilled(sandbox, [volume]);
  }
}

export const markFilled = (sandbox: Sandbox, names: readonly string[]): void =>
  store(sandbox, { filled: [...readStored(sandbox).filled, ...names] });

/** Removes the other generations of the volumes in use. A volume that the config no longer names keeps its data. */
export async function removeOtherGenerations(sandbox: Sandbox): Promise<void> {
  const current = Object.entries(volumeNames(sandbox, readStored(sandbox)));
  if (current.length === 0) return;
  for (const found of await stackOf(sandbox.provider).volumes(ownLabels(sandbox))) {
    const stem = found.replace(/[^_]*$/, '');
    if (current.some(([key, name]) => volumeStem(sandbox, key) === stem && name !== found))
      await sandbox.provider.removeVolume(found);
  }
}
