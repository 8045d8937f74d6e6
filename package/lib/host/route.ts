import { readlinkSync } from 'node:fs';
import { join, parse, sep } from 'node:path';
import { lstat, realPath } from './files.ts';
import { isWithin } from './paths.ts';

const MAX_LINKS = 40;

/** Resolves a path as the system does, and tells in which folders it looked up a name. Undefined if it is not there. */
export function follow(path: string): { end: string; through: string[] } | undefined {
  const namesOf = (text: string) => text.slice(parse(text).root.length).split(sep).filter(Boolean);
  const names = namesOf(path);
  const through: string[] = [];
  let end = parse(path).root;
  let links = 0;
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    through.push(end);
    const next = join(end, name);
    const stats = lstat(next);
    if (!stats || links > MAX_LINKS) return undefined;
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(next);
      links++;
      names.unshift(...namesOf(target));
      end = parse(target).root || end;
    } else {
      // Only this gives the name's true spelling on a disk that ignores case.
      end = realPath(next) ?? next;
    }
  }
  return { end, through };
}

/** The one of `folders` in which a name on the route was looked up: whoever can write there decides where it leads. */
export const crossed = (route: { through: string[] }, folders: readonly string[]): string | undefined =>
  folders.find((folder) => route.through.some((step) => isWithin(folder, step)));
