import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { World } from './create-world.ts';

/** A PATH with the world's own programs, the few that `ai` needs, and `extra`: no engine and no package manager. */
export function barePath(world: World, ...extra: string[]): string {
  const folder = join(world.root, 'bare');
  mkdirSync(folder);
  symlinkSync(process.execPath, join(folder, 'node'));
  const searched = (process.env.PATH ?? '').split(delimiter);
  for (const program of ['git', 'env', 'sh', ...extra]) {
    const path = searched.map((place) => join(place, program)).find((candidate) => existsSync(candidate));
    if (!path) throw new Error(`This test needs ${program} on PATH.`);
    symlinkSync(path, join(folder, program));
  }
  return `${world.bin}${delimiter}${folder}`;
}
