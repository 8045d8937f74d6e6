import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from './errors.ts';
import { listFolder, makeFolder, randomToken } from './files.ts';
import { isAlive, processIdentity } from './liveness.ts';

// A lock is a folder with one file in it, named after its holder. Renaming a folder succeeds only onto a missing or
// empty one, and a dead holder is evicted by its own unique name, so two waiters can never both take over.

export interface LockOptions {
  /** Called once if the wait gets long enough to notice. */
  onWait?: (() => void) | undefined;
  signal?: AbortSignal | undefined;
}

const NOTICEABLE_MS = 1500;

/** Takes the lock if no live process holds it, and returns the function that releases it. */
export function tryLock(path: string): (() => void) | undefined {
  if (isLocked(path)) return undefined;
  const holder = `${processIdentity()}_${randomToken()}`;
  const draft = makeFolder(join(dirname(path), `.${holder}`));
  try {
    fs.writeFileSync(join(draft, holder), '');
    fs.renameSync(draft, path);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    if (hasCode(error, 'ENOTEMPTY', 'EEXIST', 'EPERM')) return undefined;
    throw error;
  }
  return () => evict(path, holder);
}

export function isLocked(path: string): boolean {
  return listFolder(path).some((holder) => {
    if (isAlive(holder.split('_')[0] ?? '')) return true;
    evict(path, holder);
    return false;
  });
}

export async function withLock<T>(path: string, work: () => Promise<T>, options: LockOptions = {}): Promise<T> {
  const notice = setTimeout(() => options.onWait?.(), NOTICEABLE_MS);
  let release: (() => void) | undefined;
  try {
    for (let pause = 4; !(release = tryLock(path)); pause = Math.min(pause * 1.5, 100)) {
      options.signal?.throwIfAborted();
      await sleep(pause);
    }
  } finally {
    clearTimeout(notice);
  }
  try {
    return await work();
  } finally {
    release();
  }
}

function evict(path: string, holder: string): void {
  fs.rmSync(join(path, holder), { force: true });
  try {
    fs.rmdirSync(path);
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT')) throw error;
  }
}
