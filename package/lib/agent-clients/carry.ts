import { readdirSync, readFileSync, statSync, type Stats } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { hasCode } from '../host/errors.ts';
import type { HostileFolder } from '../host/hostile.ts';
import type { Host } from '../host/paths.ts';
import { sha256 } from '../host/text.ts';
import type { AgentAdapter, CarriedSettings } from './adapter.ts';
import { allowedKeys, carryKeys, hostOnlyKeys, type Setting } from './carry-keys.ts';

// The host's settings come in as copies, so a link shows only its target and nothing flows back. Each file and key
// is replaced only while it is still as we last left it: what was changed inside stays.

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_TOTAL_BYTES = 256 * 1024 * 1024;
const MAX_FILES = 10_000;
const MAX_DEPTH = 32;
const UNREADABLE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'EPERM'];

/** What we last carried for one agent. It is kept where the sandbox cannot write. */
export interface Carried {
  /** By path in the agent's home: how the host's file looked, and the digest of what we wrote. */
  files: Record<string, { stamp: string; digest: string }>;
  /** By settings file: how the host's looked, and the digest of each value that we wrote. */
  keys: Record<string, { stamp: string; digests: Record<string, string> }>;
}

interface Source {
  path: string;
  stats: Stats;
}

/** `path` from the agent's folder on the host, or from the user's home if it starts with `~/`. */
const hostPath = (host: Host, agent: AgentAdapter, path: string): string =>
  path.startsWith('~/') ? join(host.home, path.slice(2)) : resolve(agent.hostHome(host), path);

const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;

/** Brings the agent's home up to date, changing `carried` to match. With nothing new on the host it only calls stat. */
export function carrySettings(host: Host, agent: AgentAdapter, home: HostileFolder, carried: Carried): string[] {
  const warnings: string[] = [];
  const sources = new Map<string, Source>();
  for (const entry of [...agent.carry.files, ...(agent.carry.namedFiles?.(host) ?? [])]) {
    const { from, to } = typeof entry === 'string' ? { from: entry, to: entry } : entry;
    gather(hostPath(host, agent, from), to, { sources, warnings, ancestors: [] });
  }
  const guarded = (name: string, work: () => void) => {
    try {
      work();
    } catch (error) {
      if (!hasCode(error, ...UNREADABLE, 'EISDIR', 'UNSAFE_PATH', 'TOO_LARGE', 'MALFORMED')) throw error;
      warnings.push(`${agent.name}: ${name} was not brought in. ${(error as Error).message}`);
    }
  };
  for (const path of new Set([...sources.keys(), ...Object.keys(carried.files)])) {
    guarded(path, () => carryFile(home, path, sources.get(path), carried.files));
  }
  for (const settings of agent.carry.settings) {
    const { name, place, stamp, read } = settingsSource(host, agent, settings);
    const last = (carried.keys[`${name} ${settings.to}`] ??= { stamp: '', digests: {} });
    if (stamp === last.stamp) continue;
    last.stamp = stamp;
    guarded(place, () => carryKeys(settings, read(), home, last.digests));
  }
  return warnings;
}

/** The host's files and settings that would run its programs, and so stay out. */
export function leftOut(host: Host, agent: AgentAdapter): string[] {
  const files = agent.carry.hostOnly.filter((path) => {
    const full = hostPath(host, agent, path);
    const stats = look(full);
    return stats?.isDirectory() ? (unlessUnreadable(() => readdirSync(full)) ?? []).length > 0 : stats;
  });
  const keys = agent.carry.settings.flatMap((settings) => {
    const { name, read } = settingsSource(host, agent, settings);
    return hostOnlyKeys(settings, unlessUnreadable(read) ?? '').map((key) => `${key} in ${posix.basename(name)}`);
  });
  return [...files, ...keys];
}

/** The host's settings that come in. */
export const hostSettings = (host: Host, agent: AgentAdapter): Setting[] =>
  agent.carry.settings.flatMap((settings) =>
    allowedKeys(settings, unlessUnreadable(settingsSource(host, agent, settings).read) ?? ''),
  );

/** Where the host keeps these settings. The stamp and the text are empty if it has none. */
function settingsSource(host: Host, agent: AgentAdapter, { from }: CarriedSettings) {
  const file = (name: string, place: string) => {
    const stats = look(place);
    const stamp = stats?.isFile() && stats.size <= MAX_FILE_BYTES ? stampOf(stats) : '';
    return { name, place, stamp, read: () => stamp && readFileSync(place, 'utf8') };
  };
  if (typeof from === 'string') return file(from, hostPath(host, agent, from));
  const { variable, holds } = from;
  const value = host.env[variable] ?? '';
  if (value && holds === 'path') return file(variable, value);
  return { name: variable, place: variable, stamp: value && sha256(value), read: () => value };
}

function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, ...UNREADABLE, 'EISDIR')) return undefined;
    throw error;
  }
}

const look = (path: string) => unlessUnreadable(() => statSync(path, { throwIfNoEntry: false }));

interface Gathering {
  sources: Map<string, Source>;
  warnings: string[];
  /** The folders above, so that a link back to one ends the walk. */
  ancestors: string[];
  total?: { bytes: number };
}

function gather(path: string, target: string, { total = { bytes: 0 }, ...found }: Gathering): void {
  const { sources, warnings, ancestors } = found;
  const stats = look(path);
  if (stats?.isDirectory()) {
    const identity = `${stats.dev} ${stats.ino}`;
    if (ancestors.includes(identity) || ancestors.length > MAX_DEPTH) return;
    const names = (unlessUnreadable(() => readdirSync(path)) ?? []).filter((name) => name !== '.git');
    for (const name of names)
      gather(join(path, name), `${target}/${name}`, { ...found, total, ancestors: [...ancestors, identity] });
  } else if (stats?.isFile() && !sources.has(target)) {
    const fits =
      stats.size <= MAX_FILE_BYTES && sources.size < MAX_FILES && total.bytes + stats.size <= MAX_TOTAL_BYTES;
    if (fits) sources.set(target, { path, stats });
    else if (warnings.length === 0)
      warnings.push(
        `${path} was not brought in: the limits are 16 MiB a file, 256 MiB a folder and ${MAX_FILES} files.`,
      );
    if (fits) total.bytes += stats.size;
  }
}

function carryFile(home: HostileFolder, path: string, source: Source | undefined, carried: Carried['files']): void {
  const last = Object.hasOwn(carried, path) ? carried[path] : undefined;
  if (source && stampOf(source.stats) === last?.stamp) return;
  const inside = home.read(path);
  const isUntouched = inside ? sha256(inside) === last?.digest : !last && !home.stat(path);
  if (!source) {
    if (isUntouched) home.unlink(path);
    delete carried[path];
    return;
  }
  const content = readFileSync(source.path);
  if (isUntouched) home.write(path, content, source.stats.mode & 0o111 ? 0o755 : 0o644);
  const digest = isUntouched || inside?.equals(content) ? sha256(content) : (last?.digest ?? '');
  carried[path] = { stamp: stampOf(source.stats), digest };
}
