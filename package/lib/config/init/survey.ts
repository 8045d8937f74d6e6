import { join } from 'node:path';
import type { Runtime } from '../load.ts';
import { decodeText, readSmallFile } from '../read.ts';

/** A checkout, as git sees it. */
export interface Project {
  root: string;
  /** Tracked files and untracked ones that are not ignored, relative to `root` and with `/`. */
  files: readonly string[];
  ignoresNodeModules: boolean;
}

/** What one language needs. */
export interface Finding {
  /** For people: "Python, with unittest". */
  kind: string;
  runtime: Runtime;
  setup: string[];
  verify: string[];
  warnings: string[];
}

/** With LF line endings, or undefined if there is no such file. */
export function readProjectFile({ root }: Project, name: string): string | undefined {
  const path = join(root, name);
  const bytes = readSmallFile(path);
  if (!bytes) return undefined;
  let text: string;
  try {
    text = decodeText(bytes, path);
  } catch {
    // An author's name in a legacy encoding is no reason to stop: all that we look for is ASCII.
    text = bytes.toString('latin1');
  }
  return text.replace(/\r\n?/g, '\n');
}

/** The value at a key path of parsed data, whatever its shape. */
export const valueAt = (data: unknown, ...keys: string[]): unknown =>
  keys.reduce(
    (value, key) => (typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined),
    data,
  );

export function textAt(data: unknown, ...keys: string[]): string | undefined {
  const value = valueAt(data, ...keys);
  return typeof value === 'string' ? value.trim() : undefined;
}
