import * as fs from 'node:fs';
import { join } from 'node:path';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = fs.constants;
const CAN_PIN = fs.existsSync('/proc/self/fd');

/**
 * Calls `use` with a path to `root/parts` that leads through no link below `root`. On Linux that holds even while a
 * sandbox swaps folders for links, as it can when the destination is its own worktree.
 */
export function atPinned<T>(root: string, parts: readonly string[], use: (path: string) => T): T {
  const opened: number[] = [];
  try {
    let folder = root;
    for (const part of parts.slice(0, -1)) {
      folder = join(folder, part);
      opened.push(fs.openSync(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
      if (CAN_PIN) folder = `/proc/self/fd/${opened.at(-1)}`;
    }
    return use(join(folder, parts.at(-1) ?? ''));
  } finally {
    for (const descriptor of opened) fs.closeSync(descriptor);
  }
}

/** Makes a folder with exactly this mode, whatever the umask. */
export function makeExactFolder(path: string, mode: number): void {
  fs.mkdirSync(path, mode);
  if (process.platform === 'win32') return;
  const descriptor = fs.openSync(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  try {
    fs.fchmodSync(descriptor, mode);
  } finally {
    fs.closeSync(descriptor);
  }
}
