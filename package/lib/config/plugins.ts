import { join } from 'node:path';
import type { Host } from '../host/paths.ts';
import { invalidConfig } from './errors.ts';
import { decodeText, readSmallFile } from './read.ts';

export const userConfigFile = ({ stateRoot }: Host): string => join(stateRoot, 'config.json');

/** The user's `plugins`. Every command asks, so it loads no schema, and a wrong value elsewhere does not matter. */
export async function pluginNames(host: Host): Promise<string[]> {
  const file = userConfigFile(host);
  const bytes = readIfPossible(file);
  // The zero bytes are those of UTF-16.
  if (!bytes?.toString('latin1').replaceAll('\0', '').includes('"plugins"')) return [];
  const { parseJsonc } = await import('./jsonc.ts');
  const content = parseJsonc(decodeText(bytes, file), file, []) as { sandbox?: { plugins?: unknown } } | undefined;
  const names = content?.sandbox?.plugins ?? [];
  if (Array.isArray(names) && names.every((name) => typeof name === 'string')) return [...new Set(names)];
  throw invalidConfig(file, 'sandbox.plugins must be a list of modules.');
}

/** A command that needs the config says what is wrong with it. */
function readIfPossible(file: string): Buffer | undefined {
  try {
    return readSmallFile(file);
  } catch {
    return undefined;
  }
}
