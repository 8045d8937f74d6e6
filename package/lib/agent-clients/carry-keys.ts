import { hasCode, messageOf, SandboxError } from '../host/errors.ts';
import type { HostileFolder } from '../host/hostile.ts';
import { sha256 } from '../host/text.ts';
import type { CarriedSettings } from './adapter.ts';
import { isTable, parseSettings, type Table } from './seed.ts';

type KeyPath = string[];

export interface Setting {
  path: KeyPath;
  value: unknown;
}

/** Changes what comes in. */
export interface Rewrite {
  /** Differs whenever `apply` would give something else for the same settings. */
  stamp: string;
  /** `file` is the one in the agent's home that they go to. */
  apply(file: string, allowed: Setting[]): Setting[];
}

/** Merges the allowed keys of the host's settings into the sandbox's, and changes `digests` to match. */
export function carryKeys(
  settings: CarriedSettings,
  hostText: string,
  home: HostileFolder,
  digests: Record<string, string>,
  rewrite?: Rewrite,
): void {
  const { to, format } = settings;
  const allowed = allowedIn(settings, parse(settings, hostText, "The host's file"));
  const wanted = new Map(
    (rewrite?.apply(to, allowed) ?? allowed).map(({ path, value }) => [JSON.stringify(path), value]),
  );
  const target = parse(settings, home.readText(to) ?? '', "The sandbox's file");
  const before = format.stringify(target);
  const removed: KeyPath[] = [];
  for (const name of new Set([...wanted.keys(), ...Object.keys(digests)])) {
    const path = JSON.parse(name) as KeyPath;
    const [value, current] = [wanted.get(name), valueAt(target, path)];
    if (digestOf(current) !== digests[name] && digestOf(current) !== digestOf(value)) continue;
    setAt(target, path, value);
    if (value === undefined) removed.push(path);
    const digest = digestOf(value);
    if (digest) digests[name] = digest;
    else delete digests[name];
  }
  dropEmptyTables(target, removed);
  const after = format.stringify(target);
  if (after !== before) home.write(to, after);
}

/** The keys of the host's file that are set, and that we refuse or name as running its programs. */
export function hostOnlyKeys(settings: CarriedSettings, hostText: string): string[] {
  const source = parseOrEmpty(settings, hostText);
  const found = (patterns: readonly string[]) => patterns.flatMap((pattern) => matches(source, pattern.split('.')));
  const isSet = (path: KeyPath) => {
    const value = valueAt(source, path);
    return typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value);
  };
  const refused = found(settings.keys).filter((path) => settings.accept?.(path, valueAt(source, path)) === false);
  return [...found(settings.hostOnly).filter(isSet), ...refused].map((path) => path.join('.'));
}

/** What would come in from the host's file. */
export const allowedKeys = (settings: CarriedSettings, hostText: string): Setting[] =>
  allowedIn(settings, parseOrEmpty(settings, hostText));

const allowedIn = ({ keys, accept }: CarriedSettings, source: Table): Setting[] =>
  keys
    .flatMap((pattern) => matches(source, pattern.split('.')))
    .map((path) => ({ path, value: valueAt(source, path) }))
    .filter(({ path, value }) => accept?.(path, value) ?? true);

function parseOrEmpty(settings: CarriedSettings, text: string): Table {
  try {
    return parse(settings, text, '');
  } catch {
    // Carrying it says that it is malformed.
    return {};
  }
}

function parse({ format }: CarriedSettings, text: string, whose: string): Table {
  try {
    return parseSettings(format, text.replace(/^\ufeff/, ''));
  } catch (cause) {
    if (hasCode(cause, 'TOO_LARGE')) throw new SandboxError('TOO_LARGE', `${whose} ${messageOf(cause)}`);
    throw new SandboxError('MALFORMED', `${whose} is malformed.`, { cause });
  }
}

/** The paths that are there and fit the pattern, in which a key may hold one `*` for any text. */
function matches(value: unknown, [first, ...rest]: string[]): KeyPath[] {
  if (first === undefined) return value === null || value === '' ? [] : [[]];
  if (!isTable(value)) return [];
  const keys = Object.keys(value).filter((key) => key !== '__proto__' && fits(key, first));
  return keys.flatMap((key) => matches(value[key], rest).map((path) => [key, ...path]));
}

function fits(key: string, pattern: string): boolean {
  const [start = '', end] = pattern.split('*');
  return end === undefined ? key === start : key.startsWith(start) && key.slice(start.length).endsWith(end);
}

const valueAt = (table: Table, path: KeyPath): unknown =>
  path.reduce<unknown>((value, key) => (isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined), table);

function setAt(table: Table, [key = '', ...rest]: KeyPath, value: unknown): void {
  if (rest.length === 0) {
    if (value === undefined) delete table[key];
    else table[key] = value;
    return;
  }
  if (value !== undefined && !Object.hasOwn(table, key)) table[key] = {};
  const inner = table[key];
  if (isTable(inner)) setAt(inner, rest, value);
}

/** Those on the way to the `removed` keys: an agent may refuse a provider's table with nothing in it. */
function dropEmptyTables(root: Table, removed: KeyPath[]): void {
  const above = removed.flatMap((path) => path.slice(1).map((_, at) => path.slice(0, at + 1)));
  const distinct = [...new Map(above.map((path) => [JSON.stringify(path), path])).values()];
  for (const path of distinct.toSorted((a, b) => b.length - a.length)) {
    const table = valueAt(root, path);
    if (isTable(table) && Object.keys(table).length === 0) setAt(root, path, undefined);
  }
}

const digestOf = (value: unknown): string | undefined =>
  value === undefined
    ? undefined
    : sha256(JSON.stringify(value, (_, part: unknown) => (typeof part === 'bigint' ? String(part) : part)));
