import { join } from 'node:path';
import { parse, type ParseError } from 'jsonc-parser';
import type { HostileFolder } from '../host/hostile.ts';
import { sha256 } from '../host/text.ts';
import type { HookResult } from './adapter.ts';

export type Table = Record<string, unknown>;

export interface SettingsFormat {
  parse(text: string): unknown;
  stringify(settings: Table): string;
}

/** Settings that an agent needs in one of its own files. */
export interface Seed {
  file: string;
  format: SettingsFormat;
  /** Changes `settings` in place. */
  apply(settings: Table, env: Readonly<Record<string, string>>): void;
}

interface SeedContext {
  home: HostileFolder;
  env: Readonly<Record<string, string>>;
}

export const JSON_FORMAT: SettingsFormat = {
  parse: JSON.parse,
  stringify: (settings) => `${JSON.stringify(settings, null, 2)}\n`,
};

/** JSON with comments and trailing commas. Writing drops the comments. */
export const JSONC_FORMAT: SettingsFormat = {
  ...JSON_FORMAT,
  parse(text) {
    const errors: ParseError[] = [];
    const settings: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors.length > 0) throw new SyntaxError('Expected JSON, with or without comments.');
    return settings === undefined ? {} : settings;
  },
};

/** Merges each seed into its file. A file that already has it is not written, since the agent may be using it. */
export function plantSeeds(seeds: readonly Seed[], context: SeedContext): HookResult {
  const notices = seeds.flatMap((seed) => plant(seed, context) ?? []);
  return notices.length === 0 ? { status: 'ready' } : { status: 'warning', message: notices.join(' ') };
}

/** The table under `key`, made if it is missing. */
export const tableAt = (parent: Table, key: string): Table => asTable((parent[key] ??= {}));

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);

/** Every string in `value`, at any depth. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isTable(value) ? Object.values(value).flatMap(stringsIn) : [];
}

function asTable(value: unknown): Table {
  if (!isTable(value)) throw new TypeError('Expected a table of settings.');
  return value;
}

/** Returns a notice if the file had to be replaced. */
function plant(seed: Seed, { home, env }: SeedContext): string | undefined {
  const original = home.read(seed.file) ?? Buffer.alloc(0);
  let merged: string | undefined;
  try {
    merged = merge(seed, new TextDecoder('utf-8', { fatal: true }).decode(original), env);
  } catch {
    const backup = `${seed.file}.bak-${sha256(original).slice(0, 8)}`;
    home.write(backup, original);
    home.write(seed.file, merge(seed, '', env) ?? '');
    return `${join(home.root, seed.file)} was malformed, so it was replaced; the old one is beside it as ${backup}.`;
  }
  if (merged !== undefined) home.write(seed.file, merged);
  return undefined;
}

/** The file's new text, or undefined if the seed changes nothing. Throws if the text is malformed. */
function merge(seed: Seed, text: string, env: SeedContext['env']): string | undefined {
  const settings = text.trim() ? asTable(seed.format.parse(text)) : {};
  const before = seed.format.stringify(settings);
  seed.apply(settings, env);
  const after = seed.format.stringify(settings);
  return after === before ? undefined : after;
}
