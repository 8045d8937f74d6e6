import { isAbsolute, join, resolve } from 'node:path';
import { isWithin } from '../host/paths.ts';
import { invalidConfig } from './errors.ts';
import type { Layer } from './layer.ts';
import { readSmallFile } from './read.ts';

export interface Dockerfile {
  path: string;
  content: Buffer;
}

/** The Dockerfile that a layer names, if any. A relative path starts at `folder` and stays within it. */
export function findDockerfile({ file, sandbox }: Layer, folder: string, home: string): Dockerfile | undefined {
  if (!sandbox.dockerfile) return undefined;
  // One config is shared by colleagues on Windows and elsewhere.
  const written = sandbox.dockerfile.replaceAll('\\', '/');
  const expanded = written.startsWith('~/') ? join(home, written.slice(2)) : written;
  const path = resolve(folder, expanded);
  if (!isAbsolute(expanded) && !isWithin(folder, path)) {
    throw invalidConfig(file, `sandbox.dockerfile leads out of ${folder}.`, 'Move it there, or give its full path.');
  }
  const content = readSmallFile(path);
  if (!content) throw invalidConfig(file, `sandbox.dockerfile names ${path}, which does not exist.`);
  return { path, content };
}
