import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { INSIDE } from '../../host/paths.ts';
import { checkAccess, type ModelAccess } from '../access.ts';
import type { AgentAdapter, HookContexts, HookResult } from '../adapter.ts';
import { plantSeeds, type Seed, type SettingsFormat, type Table, tableAt } from '../seed.ts';

const HOME = `${INSIDE.home}/.codex`;
const COMMANDS = '.codex/commands';
const PROVIDER_ID = 'ai-sandbox';
const DEFAULT_BASE_URL = 'https://api.openai.com/v1';

const ACCESS: ModelAccess = {
  agentName: 'Codex',
  keys: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
  baseUrl: 'OPENAI_BASE_URL',
  login: 'codex login --device-auth',
};

/** Keeps 1 and 1.0 apart, as Codex does. */
const TOML_FORMAT: SettingsFormat = {
  parse: (text) => parse(text, { integersAsBigInt: true }),
  stringify: (settings) => stringify(settings, { numbersAsFloat: true }),
};

const SEEDS: readonly Seed[] = [
  {
    file: 'config.toml',
    format: TOML_FORMAT,
    apply(config, env) {
      config.check_for_update_on_startup ??= false;
      const features = tableAt(config, 'features');
      // The daemon copies 400 MB into the home, and outlives the terminal.
      features.daemon_auto_start ??= false;
      // A snapshot writes the whole environment, keys included, into the home.
      features.shell_snapshot ??= false;
      tableAt(tableAt(config, 'projects'), INSIDE.workspace).trust_level ??= 'trusted';
      chooseProvider(config, env);
    },
  },
];

/**
 * The built-in provider reads neither the key nor the base URL from the environment. One of our own does, which keeps
 * the key off the disk. A provider that the user chose inside stays chosen.
 */
function chooseProvider(config: Table, env: Readonly<Record<string, string>>): void {
  const keyName = ACCESS.keys.findLast((name) => env[name]);
  const baseUrl = env[ACCESS.baseUrl];
  if (keyName || baseUrl) {
    config.model_provider ??= PROVIDER_ID;
    const provider = tableAt(tableAt(config, 'model_providers'), PROVIDER_ID);
    // Codex turns on what only OpenAI's servers offer when it sees that name.
    provider.name = baseUrl ? ACCESS.baseUrl : 'OpenAI';
    provider.base_url = baseUrl || DEFAULT_BASE_URL;
    provider.requires_openai_auth = !keyName;
    if (keyName) provider.env_key = keyName;
    else delete provider.env_key;
  } else if (config.model_provider === PROVIDER_ID) {
    delete config.model_provider;
  }
}

async function linkPrompts(context: HookContexts['after-container-start']): Promise<HookResult> {
  const { workspace, home, exec, signal } = context;
  if (!workspace.stat(COMMANDS) || home.stat('prompts')) return { status: 'ready' };
  const link = ['ln', '-s', `${INSIDE.workspace}/${COMMANDS}`, `${HOME}/prompts`] as const;
  const { exitCode, stderr } = await exec.attempt(link, { signal });
  if (exitCode === 0) return { status: 'ready' };
  return { status: 'warning', message: `Codex will not see the prompts in ${COMMANDS}: ${stderr.trim()}` };
}

export const codex: AgentAdapter = {
  id: 'codex',
  name: ACCESS.agentName,
  install: { type: 'npm', cmd: '@openai/codex' },
  home: HOME,
  hostHome: ({ home, env }) => env.CODEX_HOME || join(home, '.codex'),
  carry: {
    files: ['AGENTS.md', 'AGENTS.override.md', 'skills', { from: '~/.agents/skills', to: 'skills' }],
    settings: [
      {
        from: 'config.toml',
        to: 'config.toml',
        format: TOML_FORMAT,
        keys: ['model', 'model_reasoning_effort'],
        hostOnly: ['mcp_servers', 'notify', 'hooks'],
      },
    ],
    hostOnly: ['hooks.json'],
  },
  unattended: ['codex', '--yolo'],
  headless: ['codex', 'exec', '--yolo', '-'],
  aliases: ['codex-yolo', 'xy'],
  env: { CODEX_HOME: HOME },
  passEnv: { secret: ACCESS.keys, plain: [ACCESS.baseUrl] },
  hooks: {
    prepare: { run: ({ env }) => checkAccess(ACCESS, env) },
    'before-container-create': { run: (context) => plantSeeds(SEEDS, context) },
    'after-container-start': { run: linkPrompts },
    'before-enter': { run: (context) => plantSeeds(SEEDS, context) },
  },
};
