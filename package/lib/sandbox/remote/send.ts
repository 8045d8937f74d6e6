import * as fs from 'node:fs';
import { join } from 'node:path';
import { listFolder, lstat, unlessMissing } from '../../host/files.ts';
import type { Folder } from './folders.ts';
import { nearStamp, type Ledger } from './ledger.ts';
import type { Wire } from './wire.ts';

const CHUNK_BYTES = 256 * 1024;

/** The entries that differ here from the ledger, each with its stamp, in the order in which they must be applied. */
export function changesHere({ source, kind }: Folder, ledger: Ledger): Map<string, string | undefined> {
  const found = new Map<string, string>();
  const visit = (folder: string): void => {
    // Git takes a pack's index as proof that the pack is there.
    const names = listFolder(join(source, folder)).toSorted(
      (a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')),
    );
    for (const child of names) {
      const name = folder ? `${folder}/${child}` : child;
      if (child.startsWith('.draft-') || (kind === 'files' && name === '.git')) continue;
      const stamp = nearStamp(lstat(join(source, name)));
      if (stamp) found.set(name, stamp);
      if (stamp === 'folder') visit(name);
    }
  };
  visit('');
  const gone = [...ledger.entries.keys()].filter((name) => !found.has(name));
  return new Map<string, string | undefined>([
    ...gone
      .toSorted()
      .toReversed()
      .map((name) => [name, undefined] as const),
    ...[...found].filter(([name, stamp]) => ledger.entries.get(name)?.[1] !== stamp),
  ]);
}

/** With `force`, it replaces what has changed there too. */
export async function sendEntry(wire: Wire, source: string, name: string, force: boolean): Promise<void> {
  const path = join(source, name);
  const stats = lstat(path);
  if (!stats) return wire.send({ drop: name, force });
  if (stats.isDirectory()) return wire.send({ put: name, force, kind: 'folder' });
  if (stats.isSymbolicLink()) return wire.send({ put: name, force, kind: 'link', link: fs.readlinkSync(path) });
  const descriptor = unlessMissing(() => fs.openSync(path, 'r'));
  if (descriptor === undefined) return undefined;
  try {
    const { size, mode, mtimeMs } = fs.fstatSync(descriptor);
    await wire.send({ put: name, force, kind: 'file', size, mode: mode & 0o777, ageMs: Date.now() - mtimeMs });
    for (let at = 0; at < size; at += CHUNK_BYTES) {
      const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, size - at));
      fs.readSync(descriptor, chunk, 0, chunk.length, at);
      await wire.write(chunk);
    }
  } finally {
    fs.closeSync(descriptor);
  }
  return undefined;
}
