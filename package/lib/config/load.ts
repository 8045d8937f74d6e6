import { join } from 'node:path';
import type { Host } from '../host/paths.ts';
import { lastOfEachName } from './env.ts';
import { invalidConfig } from './errors.ts';
import { type Layer, readLayer } from './layer.ts';
import { type TrustRequest, trustRequests } from './requests.ts';
import type { SandboxSettings } from './schema.ts';

export interface SandboxConfig {
  base: string | undefined;
  image: string | undefined;
  /** As written: a relative path starts at the repository's root. */
  dockerfile: string | undefined;
  baseImage: string | undefined;
  packages: string[];
  setup: string[];
  /** `NAME` or `NAME=value`, each name once. */
  env: string[];
  proxy: 'inherit' | undefined;
  tools: string[] | undefined;
}

export interface Config {
  project: string | undefined;
  sandbox: SandboxConfig;
  warnings: string[];
  /** All that the repository asks for, approved or not. `sandbox` includes it, so check these before acting. */
  requests: TrustRequest[];
}

const USER_ONLY_KEYS = ['proxy'] as const satisfies (keyof SandboxSettings)[];

/** The user's settings with the repository's on top. Neither file has to exist. */
export function loadConfig(host: Host, repoRoot: string | undefined): Config {
  const user = readLayer(join(host.stateRoot, 'config.json'));
  const repo = repoRoot === undefined ? undefined : readRepositoryLayer(repoRoot, user.file);
  const lower = user.sandbox;
  const upper = repo?.sandbox ?? {};
  const latest = <Key extends keyof SandboxSettings>(key: Key) => upper[key] ?? lower[key] ?? undefined;
  const combined = (key: 'packages' | 'env') => [...(lower[key] ?? []), ...(upper[key] ?? [])];
  return {
    project: repo?.project ?? user.project,
    sandbox: {
      base: latest('base'),
      image: latest('image'),
      dockerfile: latest('dockerfile'),
      baseImage: latest('baseImage'),
      packages: [...new Set(combined('packages'))],
      setup: [latest('setup') ?? []].flat(),
      env: lastOfEachName(combined('env')),
      proxy: latest('proxy'),
      tools: latest('tools'),
    },
    warnings: [...user.warnings, ...(repo?.warnings ?? [])],
    requests: repo?.requests ?? [],
  };
}

function readRepositoryLayer(repoRoot: string, userFile: string) {
  const layer = readLayer(join(repoRoot, '.agents', '.airc.json'));
  refuseUserOnlyKeys(layer, userFile);
  return { ...layer, requests: trustRequests(layer.sandbox, repoRoot) };
}

function refuseUserOnlyKeys({ file, sandbox }: Layer, userFile: string): void {
  const key = USER_ONLY_KEYS.find((name) => sandbox[name]);
  if (key) throw invalidConfig(file, `a repository cannot set sandbox.${key}.`, `Move that setting to ${userFile}.`);
}
