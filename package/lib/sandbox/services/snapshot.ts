import { closeSync, openSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { SandboxError } from '../../host/errors.ts';
import { lstat, makeFolder, removeTree, writeJson } from '../../host/files.ts';
import { withLock } from '../../host/lock.ts';
import { programFailed, start, type Argv } from '../../host/process.ts';
import type { Sandbox } from '../sandbox.ts';
import { copiesOnly } from './adopt.ts';
import { haltSidecars } from './lower.ts';
import { raiseServices } from './raise.ts';
import { checksum, MANIFEST, SNAPSHOT_VERSION, snapshotFolder, type Snapshot } from './snapshot-files.ts';
import { containerOf, listSidecars, stackOf, volumeNames } from './stack.ts';
import { readStored, store } from './store.ts';
import { HELD, withHolder } from './volumes.ts';

/** The engine's names for the volumes that hold the services' own data. */
export function dataVolumes(sandbox: Sandbox): Record<string, string> {
  const stored = readStored(sandbox);
  const copies = copiesOnly(stored.services);
  const entries = Object.entries(volumeNames(sandbox, stored)).filter(([name]) => !copies.includes(name));
  if (entries.length > 0) return Object.fromEntries(entries);
  throw new SandboxError('NO_VOLUMES', `No service of ${sandbox.record.branch} keeps data in a volume.`, {
    next: "Name the data's folder in the service's volumes.",
  });
}

/** Stops the services that have volumes. If we are killed now, the next command starts them again. */
export async function pauseWriters(sandbox: Sandbox): Promise<void> {
  const found = await listSidecars(sandbox);
  const writers = readStored(sandbox).services.flatMap(({ name, volumes }) =>
    volumes.length > 0 ? (containerOf(found, name) ?? []) : [],
  );
  store(sandbox, { made: undefined });
  await haltSidecars(sandbox, writers);
}

/** Saves all the volumes at one moment: the services are stopped meanwhile. */
export function takeSnapshot(sandbox: Sandbox, name: string, { replace }: { replace: boolean }): Promise<Snapshot> {
  const { host, reporter, signal } = sandbox.context;
  const folder = snapshotFolder(host, sandbox.record, name);
  const beside = (kind: string) => join(folder, '..', `.${name}.${kind}`);
  const save = async () => {
    if (lstat(folder) && !replace) throw taken(name);
    const volumes = dataVolumes(sandbox);
    const wasRunning = sandbox.pickOwn(await sandbox.listLabelled())?.running;
    const draft = beside('draft');
    await Promise.all([removeTree(draft), removeTree(beside('old'))]);
    try {
      await pauseWriters(sandbox);
      const snapshot = await reporter.task(`Save ${name}`, () => copyOut(sandbox, volumes, makeFolder(draft), name));
      if (lstat(folder)) renameSync(folder, beside('old'));
      renameSync(draft, folder);
      return snapshot;
    } finally {
      await Promise.all([removeTree(draft), removeTree(beside('old'))]);
      if (wasRunning) await raiseServices(sandbox.uninterrupted());
    }
  };
  return sandbox.locked(() => withLock(beside('lock'), save, { signal }));
}

function copyOut(sandbox: Sandbox, volumes: Record<string, string>, folder: string, name: string): Promise<Snapshot> {
  return withHolder(sandbox, volumes, async (holder) => {
    const { branch } = sandbox.record;
    const snapshot: Snapshot = {
      version: SNAPSHOT_VERSION,
      name,
      branch,
      createdAt: new Date().toISOString(),
      volumes: [],
    };
    for (const volume of Object.keys(volumes)) {
      const file = join(folder, `${volume}.tar`);
      await saveOutput(
        stackOf(sandbox.provider).copyOutCommand(holder, `${HELD}/${volume}`),
        file,
        sandbox.context.signal,
      );
      snapshot.volumes.push({ name: volume, bytes: statSync(file).size, sha256: await checksum(file) });
    }
    writeJson(join(folder, MANIFEST), snapshot);
    return snapshot;
  });
}

async function saveOutput(command: Argv, file: string, signal: AbortSignal): Promise<void> {
  const descriptor = openSync(file, 'wx', 0o600);
  try {
    const child = start(command, ['ignore', descriptor, 'pipe'], { signal });
    const [ending, stderr] = await Promise.all([child.ended, text(child.stderr as Readable)]);
    if (ending.exitCode !== 0) throw programFailed('Copying a volume', { ...ending, stdout: '', stderr });
  } finally {
    closeSync(descriptor);
  }
}

const taken = (name: string) =>
  new SandboxError('SNAPSHOT_EXISTS', `This project has a snapshot ${name} already.`, {
    next: 'Choose another name, or replace it with --force.',
  });
