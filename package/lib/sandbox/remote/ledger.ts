import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { randomToken, writeAtomic } from '../../host/files.ts';
import { readStateIfWhole } from '../../host/state-file.ts';
import { sha256 } from '../../host/text.ts';

/** How each entry of one folder looked on both sides when it last crossed. */
export class Ledger {
  readonly entries: Map<string, [far: string, near: string]>;
  version: string;
  readonly #path: string;
  #changed = false;

  constructor(folder: string, target: string) {
    this.#path = join(folder, `${sha256(target).slice(0, 12)}.json`);
    const stored = readStateIfWhole<[string, [string, [string, string]][]]>(this.#path) ?? ['', []];
    [this.version, this.entries] = [stored[0], new Map(stored[1])];
  }

  note(name: string, far: string | undefined, near: string | undefined): void {
    this.#changed = true;
    if (far === undefined) this.entries.delete(name);
    else this.entries.set(name, [far, near ?? '']);
  }

  save(): void {
    if (!this.#changed) return;
    this.version = randomToken();
    writeAtomic(this.#path, JSON.stringify([this.version, [...this.entries]]));
  }
}

export function nearStamp(stats: Stats | undefined): string | undefined {
  if (stats?.isDirectory()) return 'folder';
  // Not the change time, which a new hard link moves.
  return stats?.isFile() || stats?.isSymbolicLink()
    ? `${stats.size} ${stats.ino} ${stats.mtimeMs} ${stats.mode}`
    : undefined;
}
